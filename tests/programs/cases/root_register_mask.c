// what: the only pointer is in an AVX-512 mask register of a spinning thread, where compilers do spill
//       pointers
// leaks: 0 0
// arch: x86_64
#include "case.h"

static void *worker(void *unused) {
    uintptr_t word = make_inverted(80);
    scrub();
    __asm__ volatile("not %0; kmovq %0, %%k3; xor %0, %0; lock incl %1\n"
                     "1: pause; jmp 1b"
                     : "+a"(word), "+m"(arrivals)
                     :
                     : "cc", "memory");
    return unused;
}

int main(void) {
    if (!__builtin_cpu_supports("avx512bw")) return finish();
    start(worker, NULL);
    await(1);
    return finish();
}
