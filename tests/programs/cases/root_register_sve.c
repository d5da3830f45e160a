// what: the only pointer is in the last element of an SVE register, which only an extra record of the
//   signal frame has at the greatest length
// leaks: 0 0
// arch: aarch64
#include "case.h"
#include <sys/auxv.h>
#include <sys/prctl.h>

static int stop;

static void *worker(void *arg) {
    uintptr_t word = make_inverted(80);
    scrub();
    __asm__ volatile("mvn %0, %0; .arch_extension sve; mov z9.d, 0; insr z9.d, %0; rev z9.d, z9.d; mov %0, "
                     "1; stlr %w0, %1\n"
                     "1: yield; ldr %w0, %2; cbz %w0, 1b\n"
                     "ptrue p0.d; lastb %0, p0, z9.d"
                     : "+&r"(word), "+Q"(arrivals)
                     : "Q"(stop)
                     : "v9", "cc", "memory");
    free((void *)word);
    return arg;
}

int main(void) {
    CHECK(getauxval(AT_HWCAP) & HWCAP_SVE);
    prctl(PR_SVE_SET_VL, 256);
    start(worker, NULL);
    await(1);
    return finish();
}
