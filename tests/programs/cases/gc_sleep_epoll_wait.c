// what: epoll_wait, which even a ptrace stop interrupts, times out in full while main makes garbage
// mode: reclaim
#include "case.h"
#include <sys/epoll.h>

static volatile int stop;

static void *sleeper(void *arg) {
    struct node *kept = chain(1);
    struct epoll_event ev;
    int ep = epoll_create1(0);
    arrive();
    while (!stop) {
        int64_t began = now_ns();
        CHECK(epoll_wait(ep, &ev, 1, 50) == 0);
        CHECK(now_ns() - began >= 50000000);
    }
    CHECK(chain_intact(kept, 1));
    return arg;
}

int main(void) {
    pthread_t t = start(sleeper, NULL);
    await(1);
    churn(400);
    stop = 1;
    join(t);
    return finish();
}
