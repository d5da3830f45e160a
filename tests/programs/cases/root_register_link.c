// what: the only pointer is in the link register of a spinning thread, which has saved its return address
// leaks: 0 0
// arch: aarch64
#include "case.h"

static int stop;

static void *worker(void *arg) {
    uintptr_t word = make_inverted(80);
    scrub();
    __asm__ volatile("mvn %0, %0; mov x30, %0; mov %0, 1; stlr %w0, %1\n"
                     "1: yield; ldr %w0, %2; cbz %w0, 1b\n"
                     "mov %0, x30"
                     : "+&r"(word), "+Q"(arrivals)
                     : "Q"(stop)
                     : "x30", "cc", "memory");
    free((void *)word);
    return arg;
}

int main(void) {
    start(worker, NULL);
    await(1);
    return finish();
}
