// what: sleeps by the raw instruction are not cut short, and a thread that libc starts gets its data
// mode: reclaim
// libs: -lrt
#include "case.h"
#include <poll.h>
#include <sys/syscall.h>

static volatile int stop;

#ifdef __x86_64__
static NOINLINE long select_nothing(struct timeval *limit) {
    register long r10 __asm__("r10") = 0;
    register struct timeval *r8 __asm__("r8") = limit;
    long result;
    __asm__ volatile("mov %1, %%eax; syscall"
                     : "=a"(result)
                     : "i"(SYS_select), "D"(0), "S"(0), "d"(0), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    return result;
}
#else
// The result overwrites the first argument, which the code before the call loads.
static NOINLINE long select_nothing(struct timeval *limit) {
    struct timespec span = {limit->tv_sec, limit->tv_usec * 1000};
    register long x0 __asm__("x0"), x4 __asm__("x4") = (long)&span;
    __asm__ volatile("mov x0, 0; mov x1, 0; mov x2, 0; mov x3, 0; mov x5, 0; mov x8, %2; svc 0"
                     : "=&r"(x0)
                     : "r"(x4), "i"(SYS_pselect6)
                     : "x1", "x2", "x3", "x5", "x8", "memory");
    return x0;
}
#endif

static void *sleeper(void *kind) {
    struct node *kept = chain(1);
    arrive();
    while (!stop) {
        int64_t began = now_ns();
        struct timespec span = {0, 50000000};
        struct timeval limit = {0, 50000};
        if (kind == (void *)0) CHECK(raw_call(SYS_nanosleep, (long)&span, 0, 0, 0) == 0);
#ifdef SYS_poll
        if (kind == (void *)1) CHECK(raw_call(SYS_poll, 0, 0, 50, 0) == 0);
#else
        if (kind == (void *)1) CHECK(raw_call(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, (long)&span, 0) == 0);
#endif
        if (kind == (void *)2) CHECK(select_nothing(&limit) == 0);
        CHECK(now_ns() - began >= 50000000);
    }
    CHECK(chain_intact(kept, 1));
    return NULL;
}

static void on_timer(union sigval value) {
    CHECK(chain_intact(value.sival_ptr, 2));
    arrive();
}

static NOINLINE timer_t make_timer(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = chain(2)};
    event.sigev_notify_function = on_timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    return timer;
}

int main(void) {
    pthread_t t[3];
    timer_t timer = make_timer();
    for (size_t i = 0; i < 3; i++) t[i] = start(sleeper, (void *)i);
    await(3);
    churn(400);
    stop = 1;
    for (int i = 0; i < 3; i++) join(t[i]);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL) == 0);
    await(4);
    return finish();
}
