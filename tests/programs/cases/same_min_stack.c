// what: a thread with a PTHREAD_STACK_MIN stack can be created, use 4 KiB of it and call malloc
// leaks: 0 0
#include "case.h"
#include <limits.h>

static void *worker(void *arg) {
    char buffer[4096];
    fill(buffer, sizeof buffer);
    for (size_t n = 8; n < 1 << 20; n *= 2) free(make(n));
    CHECK(intact(buffer, sizeof buffer));
    return arg;
}

int main(void) {
    pthread_attr_t attr;
    pthread_t t;
    warm_up(); // also binds the lazy symbols on the big stack
    pthread_attr_init(&attr);
    CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&t, &attr, worker, NULL) == 0);
    join(t);
    return finish();
}
