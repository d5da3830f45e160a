// what: 13 waves of 32 threads each drop 1 MiB; data is passed in as the argument and out as the result
// mode: reclaim
#include "case.h"

static void *worker(void *given) {
    struct node *result = chain(2);
    churn(1);
    CHECK(chain_intact(given, 1));
    return result;
}

int main(void) {
    pthread_t t[32];
    for (int wave = 0; wave < 13; wave++) {
        for (int i = 0; i < 32; i++) t[i] = start(worker, chain(1));
        churn(8);
        for (int i = 0; i < 32; i++) {
            void *result;
            CHECK(pthread_join(t[i], &result) == 0 && chain_intact(result, 2));
        }
    }
    return finish();
}
