// what: kept data is reachable only from x28 and d15 of one thread that sleeps in libc, and of one that spins
// mode: reclaim
// arch: aarch64
#include "case.h"

static volatile int stop;

static void *worker(void *sleeps) {
    register uintptr_t general __asm__("x28") = (uintptr_t)chain(1);
    register double floating __asm__("d15");
    __asm__ volatile("fmov %d0, %1" : "=w"(floating) : "r"(chain(2)));
    scrub();
    arrive();
    while (!stop) {
        if (sleeps) usleep(100000);
        __asm__ volatile("" : "+r"(general), "+w"(floating));
    }
    void *second;
    __asm__ volatile("fmov %0, %d1" : "=r"(second) : "w"(floating));
    CHECK(chain_intact((void *)general, 1) && chain_intact(second, 2));
    return NULL;
}

int main(void) {
    pthread_t spinner = start(worker, NULL), sleeper = start(worker, "");
    await(2);
    churn(400);
    stop = 1;
    join(spinner);
    join(sleeper);
    return finish();
}
