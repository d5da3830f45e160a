// what: a dl_iterate_phdr callback allocates, and waits under the loader's lock for another thread's malloc
// leaks: 0 0
#include "case.h"
#include <link.h>
#include <semaphore.h>

static sem_t request, reply;

static void *worker(void *arg) {
    while (sem_wait(&request)) {
    }
    free(make(300));
    sem_post(&reply);
    return arg;
}

static int visit(struct dl_phdr_info *info, size_t size, void *count) {
    CHECK(info && size);
    free(make(100));
    if (++*(int *)count == 1) {
        sem_post(&request);
        while (sem_wait(&reply)) {
        }
    }
    return 0;
}

int main(void) {
    int count = 0;
    sem_init(&request, 0, 0);
    sem_init(&reply, 0, 0);
    pthread_t t = start(worker, NULL);
    dl_iterate_phdr(visit, &count);
    join(t);
    CHECK(count >= 2);
    return finish();
}
