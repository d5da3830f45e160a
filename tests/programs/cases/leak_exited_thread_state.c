// what: a joined thread left blocks in a __thread variable (40), a key without destructor (56) and its
//   ignored result (72)
// leaks: 3 168
#include "case.h"

static __thread void *volatile mine;
static pthread_key_t key;

static void *worker(void *arg) {
    mine = make(40);
    CHECK(!arg && pthread_setspecific(key, make(56)) == 0);
    return make(72);
}

int main(void) {
    CHECK(pthread_key_create(&key, NULL) == 0);
    join(start(worker, NULL));
    return finish();
}
