// what: kept data is reachable only through the values of real-time signals that are queued and not yet
//       taken
// mode: free
// options: --cycle-every-ms 1 --poison
// resident: 1000
#include "case.h"

static NOINLINE void send_job(int id) {
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_ptr = chain(id)}) == 0);
}

int main(void) {
    sigset_t jobs;
    sigemptyset(&jobs);
    sigaddset(&jobs, SIGRTMIN);
    CHECK(sigprocmask(SIG_BLOCK, &jobs, NULL) == 0);
    for (int i = 0; i < 32; i++) send_job(i);
    scrub();
    churn(100);
    for (int i = 0; i < 32; i++) {
        siginfo_t info;
        CHECK(sigwaitinfo(&jobs, &info) == SIGRTMIN);
        CHECK(chain_intact(info.si_ptr, i));
    }
    return finish();
}
