// what: one thread waits on a condition variable, and main's signal wakes it
// leaks: 0 0
#include "case.h"
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int go;

static void *waiter(void *unused) {
    pthread_mutex_lock(&mutex);
    arrive();
    while (!go) CHECK(pthread_cond_wait(&changed, &mutex) == 0);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void) {
    alarm(60);
    pthread_t thread = start(waiter, NULL);
    await(1);
    pthread_mutex_lock(&mutex);
    go = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    join(thread);
    return finish();
}
