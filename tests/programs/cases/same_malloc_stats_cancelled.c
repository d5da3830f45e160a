// what: a thread with a pending cancellation calls malloc_stats; glibc's is not a cancellation point, so
//       the call returns
// leaks: 0 0
#include "case.h"
#include <malloc.h>

static int returned;

static void *worker(void *unused) {
    pthread_cancel(pthread_self());
    malloc_stats();
    returned = 1;
    pthread_testcancel();
    return NULL;
}

int main(void) {
    join(start(worker, NULL));
    CHECK(returned);
    return finish();
}
