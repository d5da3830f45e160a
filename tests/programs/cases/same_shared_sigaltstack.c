// what: four busy workers all register the same static crash-handler stack; the program never uses it
// leaks: 0 0
// libs: -lrt
#include "case.h"
static char crash_stack[1 << 16];

// Turns a hang into a death, whatever signals are blocked.
static void watchdog(void) {
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC,
                       &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                       &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 5}, NULL) == 0);
}

static void *work(void *unused) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = crash_stack, .ss_size = sizeof crash_stack}, NULL) == 0);
    arrive();
    for (;;) BARRIER();
}

int main(void) {
    watchdog();
    for (int i = 0; i < 4; i++) start(work, NULL);
    await(4);
    return finish();
}
