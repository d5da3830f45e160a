// what: 24-byte leaks lie before a freed block and at the heap's end, where glibc's own pointers fall inside
//   them
// leaks: 2 48
#include "case.h"

static NOINLINE void drop_two(void) {
    lose(24);
    void *gap = make(5000);
    lose(24);
    free(gap);
}

int main(void) {
    drop_two();
    return finish();
}
