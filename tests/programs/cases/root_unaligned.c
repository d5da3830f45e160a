// what: the only pointers are unaligned members of packed structs, one in a global and one in a heap block
// leaks: 0 0
#include "case.h"

struct __attribute__((packed)) record {
    char kind[3];
    void *payload;
};
static volatile struct record in_global __attribute__((aligned(8)));
static volatile struct record *volatile in_heap;

static NOINLINE void setup(void) {
    in_global.payload = make(40);
    in_heap = make(sizeof *in_heap);
    in_heap->payload = make(56);
}

int main(void) {
    setup();
    return finish();
}
