// what: two SIGEV_THREAD timers tick every 10 ms for a second, and the program lives on
// leaks: 0 0
// libs: -lrt
#include "case.h"

static void tick(union sigval unused) {
    arrive();
}

int main(void) {
    timer_t timers[2];
    for (int i = 0; i < 2; i++)
        CHECK(timer_create(CLOCK_MONOTONIC,
                           &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = tick},
                           &timers[i]) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(timer_settime(timers[i], 0, &(struct itimerspec){{0, 10000000}, {0, 10000000}}, NULL) == 0);
    sleep(1);
    await(2);
    for (int i = 0; i < 2; i++) CHECK(timer_delete(timers[i]) == 0);
    usleep(100000);
    return finish();
}
