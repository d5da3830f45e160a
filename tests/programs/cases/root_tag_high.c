// what: the only pointers carry a tag in their top 16 bits: a NaN box in a global, a version counter in a
//   heap block
// leaks: 0 0
#include "case.h"

#define ADDRESS(word) ((void *)((word)&0xffffffffffffUL))
static volatile uint64_t boxed, *volatile holder;

static NOINLINE void setup(void) {
    boxed = 0xfffcUL << 48 | (uintptr_t)make(40);
    holder = make(16);
    holder[1] = 0x0123UL << 48 | (uintptr_t)make(56);
    CHECK(intact(ADDRESS(boxed), 40) && intact(ADDRESS(holder[1]), 56));
}

int main(void) {
    setup();
    return finish();
}
