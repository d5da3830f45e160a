// what: sleeping threads take a profiler's ticks on signal stacks from malloc, which they replace now and
//       then, losing the old ones
// mode: spill
// options: --cycle-every-ms 1
// resident: 1000
#include "case.h"
#include <sys/syscall.h>
enum { THREADS = 32, SIZE = 128 << 10 };
static volatile int stop;

static void on_tick(int number) {
}
// The depth varies, so that no two signal frames in a row are alike.
static NOINLINE void nap(int depth) {
    ESCAPE(memset(alloca(depth), 0, depth));
    pause();
    BARRIER();
}
static void *work(void *index) {
    timer_t timer;
    long ns = 3000000 + 100000 * (long)index;
    struct sigevent tick = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = syscall(SYS_gettid)};
    CHECK(timer_create(CLOCK_MONOTONIC, &tick, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, ns}, {0, ns}}, NULL) == 0);
    while (!stop) {
        for (int i = 0; i < 4; i++)
            CHECK(sigaltstack(&(stack_t){.ss_sp = memset(malloc(SIZE), 1, SIZE), .ss_size = SIZE}, NULL) ==
                  0);
        for (int i = 0; i < 100 && !stop; i++) nap(512 + i % 50 * 512);
    }
    timer_delete(timer);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    CHECK(sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_ONSTACK}, NULL) == 0);
    for (long i = 0; i < THREADS; i++) threads[i] = start(work, (void *)i);
    for (int64_t end = now_ns() + 3000000000; now_ns() < end; usleep(100)) {
        void *volatile scratch = malloc(200000);
        free(scratch);
    }
    stop = 1;
    for (int i = 0; i < THREADS; i++) join(threads[i]);
    return finish();
}
