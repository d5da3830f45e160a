// what: the only pointer is in the upper half of a vector register of a spinning thread
// leaks: 0 0
// arch: aarch64
#include "case.h"

static int stop;

static void *worker(void *arg) {
    uintptr_t word = make_inverted(80);
    scrub();
    __asm__ volatile("mvn %0, %0; mov v27.d[1], %0; mov %0, 1; stlr %w0, %1\n"
                     "1: yield; ldr %w0, %2; cbz %w0, 1b\n"
                     "mov %0, v27.d[1]"
                     : "+&r"(word), "+Q"(arrivals)
                     : "Q"(stop)
                     : "v27", "cc", "memory");
    free((void *)word);
    return arg;
}

int main(void) {
    start(worker, NULL);
    await(1);
    return finish();
}
