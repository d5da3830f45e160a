// what: the program installs handlers for signals that collectors borrow; they run when raised, and never
//   during collection
// mode: reclaim
#include "case.h"

static pthread_barrier_t both;
static volatile sig_atomic_t expected, seen;

static void handler(int sig) {
    CHECK(sig == expected);
    seen++;
}

static void *worker(void *arg) {
    struct node *kept = chain(1);
    arrive();
    pthread_barrier_wait(&both);
    CHECK(chain_intact(kept, 1));
    return arg;
}

int main(void) {
    int sigs[] = {SIGUSR1, SIGUSR2, SIGPWR, SIGXCPU, SIGURG, SIGSEGV, SIGRTMIN, SIGRTMIN + 1};
    for (int i = 0; i < 8; i++) CHECK(signal(sigs[i], handler) != SIG_ERR);
    pthread_barrier_init(&both, NULL, 2);
    pthread_t t = start(worker, NULL);
    await(1);
    churn(400);
    pthread_barrier_wait(&both);
    join(t);
    for (int i = 0; i < 8; i++) CHECK(raise(expected = sigs[i]) == 0 && seen == i + 1);
    return finish();
}
