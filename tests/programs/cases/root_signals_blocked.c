// what: the only pointers are on the stacks of threads that block every signal, one through libc, one by raw
//   syscall
// leaks: 0 0
#include "case.h"
#include <sys/syscall.h>

static void *worker(void *raw) {
    sigset_t all;
    uint64_t bits = ~0ULL;
    sigfillset(&all);
    if (raw)
        CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &bits, NULL, 8) == 0);
    else
        CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    void *volatile held = make(80);
    park();
    return held;
}

int main(void) {
    start(worker, NULL);
    start(worker, (void *)1);
    await(2);
    return finish();
}
