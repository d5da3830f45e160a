// what: a parent with a second thread forks two children in turn; each process drops 400 MiB and checks
//   inherited data
// mode: reclaim
#include "case.h"

static struct node *kept[64];
static pthread_barrier_t both;

static void churn_and_verify(size_t mib) {
    churn(mib);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(kept[i], i));
}

static void *bystander(void *arg) {
    pthread_barrier_wait(&both);
    return arg;
}

int main(void) {
    for (int i = 0; i < 64; i++) kept[i] = chain(i);
    pthread_barrier_init(&both, NULL, 2);
    pthread_t t = start(bystander, NULL);
    for (int round = 0; round < 2; round++) {
        churn_and_verify(200);
        pid_t pid = fork();
        if (pid == 0) {
            churn_and_verify(400);
            _exit(0);
        }
        CHECK(wait_status(pid) == 0);
    }
    pthread_barrier_wait(&both);
    join(t);
    return finish();
}
