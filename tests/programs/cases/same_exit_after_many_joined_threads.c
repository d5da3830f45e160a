// what: 1,000 threads with 128 KiB stacks live at once and are all joined, so glibc unmaps most stacks;
//       then main returns
// leaks: 0 0
#include "case.h"

enum { THREADS = 1000 };
static pthread_barrier_t gate;
static pthread_t threads[THREADS];

static void *worker(void *unused) {
    pthread_barrier_wait(&gate);
    return NULL;
}

int main(void) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    pthread_barrier_init(&gate, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], &small, worker, NULL) == 0);
    for (int i = 0; i < THREADS; i++) join(threads[i]);
    return finish();
}
