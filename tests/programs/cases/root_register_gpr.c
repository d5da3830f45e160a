// what: the only pointer is in a callee-saved register of a spinning thread
// leaks: 0 0
// arch: x86_64
#include "case.h"

static int stop;

static void *worker(void *arg) {
    uintptr_t word = make_inverted(80);
    scrub();
    __asm__ volatile("mov %0, %%r14; not %%r14; lock incl %1\n"
                     "1: pause; cmpl $0, %2; je 1b\n"
                     "mov %%r14, %0"
                     : "+a"(word), "+m"(arrivals)
                     : "m"(stop)
                     : "r14", "cc", "memory");
    free((void *)word);
    return arg;
}

int main(void) {
    start(worker, NULL);
    await(1);
    return finish();
}
