// what: real-time signals of one number reach a thread that is busy allocating in the order in which they
//       were queued
// leaks: 0 0
#include "case.h"
static volatile int last, out_of_order, done;
static pthread_t target;

static void on_signal(int number, siginfo_t *info, void *context) {
    out_of_order += info->si_value.sival_int < last;
    last = info->si_value.sival_int;
}
static void *send_all(void *unused) {
    int64_t end = now_ns() + 2000000000;
    for (int i = 1; i <= 80000 && now_ns() < end; i++) {
        while (pthread_sigqueue(target, SIGRTMIN, (union sigval){.sival_int = i}) != 0) usleep(100);
        if (i % 8 == 0) usleep(30);
    }
    done = 1;
    return unused;
}

int main(void) {
    CHECK(sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL) ==
          0);
    target = pthread_self();
    pthread_t sender = start(send_all, NULL);
    while (!done) {
        void *volatile scratch = malloc(1 << 20);
        free(scratch);
    }
    join(sender);
    CHECK(out_of_order == 0);
    return finish();
}
