// what: the only pointer is in an xmm register of a spinning thread, where compilers do spill pointers
// leaks: 0 0
// arch: x86_64
#include "case.h"

static int stop;

static void *worker(void *arg) {
    uintptr_t word = make_inverted(80);
    scrub();
    __asm__ volatile("not %0; movq %0, %%xmm9; xor %0, %0; lock incl %1\n"
                     "1: pause; cmpl $0, %2; je 1b\n"
                     "movq %%xmm9, %0"
                     : "+a"(word), "+m"(arrivals)
                     : "m"(stop)
                     : "xmm9", "cc", "memory");
    free((void *)word);
    return arg;
}

int main(void) {
    start(worker, NULL);
    await(1);
    return finish();
}
