// what: setuid returns every time while another thread keeps trying to execute a file that does not exist
// leaks: 0 0
// libs: -lrt
#include "case.h"
static volatile int stop;

// Turns a hang into a death, whatever signals are blocked.
static void watchdog(void) {
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC,
                       &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                       &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 5}, NULL) == 0);
}

static void *try_exec(void *unused) {
    for (arrive(); !stop; usleep(100))
        for (int i = 0; i < 50; i++) CHECK(execl("./no-such-program", "x", (char *)NULL) == -1);
    return unused;
}

int main(void) {
    watchdog();
    pthread_t thread = start(try_exec, NULL);
    await(1);
    for (int64_t end = now_ns() + 1000000000; now_ns() < end; usleep(50)) CHECK(setuid(getuid()) == 0);
    stop = 1;
    join(thread);
    return finish();
}
