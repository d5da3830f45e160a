// what: a threaded program forks under a fast timer; no child begins with the timer's signal blocked
// leaks: 0 0
#include "case.h"
#include <sys/time.h>

static void on_alarm(int number) {
}
static void *idle(void *unused) {
    park();
    return unused;
}

int main(void) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    start(idle, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    signal(SIGALRM, on_alarm);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    int64_t end = now_ns() + 3000000000;
    for (int i = 0; i < 400 && now_ns() < end; i++) {
        pid_t child = fork();
        if (child == 0) {
            sigprocmask(SIG_BLOCK, NULL, &mask);
            _exit(sigismember(&mask, SIGALRM));
        }
        CHECK(wait_status(child) == 0);
    }
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    return finish();
}
