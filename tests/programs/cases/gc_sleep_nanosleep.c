// what: nanosleep, through libc and as a raw syscall, is neither interrupted nor cut short while main makes
//   garbage
// mode: reclaim
#include "case.h"
#include <sys/syscall.h>

static volatile int stop;

static void *sleeper(void *raw) {
    struct node *kept = chain(1);
    struct timespec span = {0, 50000000};
    arrive();
    while (!stop) {
        int64_t began = now_ns();
        CHECK((raw ? syscall(SYS_nanosleep, &span, NULL) : nanosleep(&span, NULL)) == 0);
        CHECK(now_ns() - began >= 50000000);
    }
    CHECK(chain_intact(kept, 1));
    return NULL;
}

int main(void) {
    pthread_t a = start(sleeper, NULL), b = start(sleeper, (void *)1);
    await(2);
    churn(400);
    stop = 1;
    join(a);
    join(b);
    return finish();
}
