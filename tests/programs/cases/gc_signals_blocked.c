// what: a thread that blocks every signal with sigprocmask holds data while main makes garbage
// mode: reclaim
#include "case.h"

static pthread_barrier_t both;

static void *worker(void *arg) {
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    struct node *kept = chain(1);
    arrive();
    pthread_barrier_wait(&both);
    CHECK(chain_intact(kept, 1));
    return arg;
}

int main(void) {
    pthread_barrier_init(&both, NULL, 2);
    pthread_t t = start(worker, NULL);
    await(1);
    churn(400);
    pthread_barrier_wait(&both);
    join(t);
    return finish();
}
