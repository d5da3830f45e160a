// what: a program that is bound to the first version of the condition variable functions waits and is
//       woken
// leaks: 0 0
// arch: x86_64
#include "case.h"
__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int go;

static void *wake(void *unused) {
    pthread_mutex_lock(&mutex);
    go = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void) {
    alarm(60);
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(wake, NULL);
    while (!go) CHECK(pthread_cond_wait(&changed, &mutex) == 0);
    pthread_mutex_unlock(&mutex);
    join(thread);
    return finish();
}
