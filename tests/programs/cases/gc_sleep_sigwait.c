// what: threads wait for every signal in sigwait and sigwaitinfo, and get only the one that the program sends
// mode: reclaim
#include "case.h"

static void *waiter(void *with_info) {
    struct node *kept = chain(1);
    sigset_t all;
    int sig = 0;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    arrive();
    if (with_info)
        sig = sigwaitinfo(&all, NULL);
    else
        CHECK(sigwait(&all, &sig) == 0);
    CHECK(sig == SIGHUP);
    CHECK(chain_intact(kept, 1));
    return NULL;
}

int main(void) {
    pthread_t a = start(waiter, NULL), b = start(waiter, (void *)1);
    await(2);
    churn(400);
    CHECK(pthread_kill(a, SIGHUP) == 0 && pthread_kill(b, SIGHUP) == 0);
    join(a);
    join(b);
    return finish();
}
