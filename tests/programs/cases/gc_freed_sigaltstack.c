// what: a worker's crash handler is torn down and its stack freed but left registered; the memory then
//       holds live data
// mode: reclaim
#include "case.h"
enum { SIZE = 4 << 20 };
static volatile int stop;

static void *work(void *unused) {
    void *stack = malloc(SIZE);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = SIZE}, NULL) == 0);
    free(stack);
    void *data[4];
    for (int i = 0; i < 4; i++) data[i] = make(SIZE);
    arrive();
    while (!stop) {
    }
    for (int i = 0; i < 4; i++) CHECK(intact(data[i], SIZE));
    return unused;
}

int main(void) {
    pthread_t worker = start(work, NULL);
    await(1);
    churn(400);
    stop = 1;
    join(worker);
    return finish();
}
