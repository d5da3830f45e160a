// what: 2000 short threads, whose first call is a realloc of main's block and whose key destructors allocate
// leaks: 0 0
#include "case.h"

static pthread_key_t key;
static int destroyed;

static void destroy(void *p) {
    free(make(100));
    free(p);
    __atomic_add_fetch(&destroyed, 1, __ATOMIC_SEQ_CST);
}

static void *worker(void *p) {
    p = realloc(p, 60);
    CHECK(p && intact(p, 50) && pthread_setspecific(key, p) == 0);
    return NULL;
}

int main(void) {
    pthread_t t[4];
    CHECK(pthread_key_create(&key, destroy) == 0);
    for (int round = 0; round < 500; round++) {
        for (int i = 0; i < 4; i++) t[i] = start(worker, make(50));
        for (int i = 0; i < 4; i++) join(t[i]);
    }
    CHECK(destroyed == 2000);
    return finish();
}
