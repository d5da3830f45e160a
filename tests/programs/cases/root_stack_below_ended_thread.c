// what: a worker's stack holds the only pointer, and lies between the stack of an ended timer thread and a
//       PROT_NONE reservation
// leaks: 0 0
// libs: -lrt
#include "case.h"
static volatile int ticking;

static void tick(union sigval unused) {
    warm_up();
    ticking = 1;
    await(1);
}
static void *work(void *unused) {
    void *volatile held = make(1000);
    park();
    return held;
}
static void *brief(void *unused) {
    usleep(20000);
    return unused;
}

int main(void) {
    // After a few earlier threads, nothing else is mapped between the stacks below.
    pthread_attr_t small;
    pthread_t early[4];
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 65536);
    for (int i = 0; i < 4; i++) CHECK(pthread_create(&early[i], &small, brief, NULL) == 0);
    for (int i = 0; i < 4; i++) join(early[i]);
    usleep(50000);
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC,
                       &(struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = tick},
                       &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL) == 0);
    while (!ticking) usleep(1000);
    start(work, NULL);
    CHECK(mmap(NULL, 65 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED);
    await(1);
    usleep(200000); // the timer's thread ends, and libc keeps its stack for reuse
    return finish();
}
