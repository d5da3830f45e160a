// what: kept data is reachable only from a spinning thread's r14, xmm9 and red zone
// mode: reclaim
// arch: x86_64
#include "case.h"

static volatile int stop;
static void *volatile slots[3];

static NOINLINE void setup(void) {
    for (int i = 0; i < 3; i++) slots[i] = chain(i);
}

static NOINLINE void spin_in_leaf(void) {
    __asm__ volatile("mov (%0), %%r14; movq 8(%0), %%xmm9; mov 16(%0), %%rax; mov %%rax, -120(%%rsp)\n"
                     "xor %%eax, %%eax; mov %%rax, (%0); mov %%rax, 8(%0); mov %%rax, 16(%0)\n"
                     "lock incl (%1)\n"
                     "1: pause; cmpl $0, (%2); je 1b\n"
                     "mov %%r14, (%0); movq %%xmm9, 8(%0); mov -120(%%rsp), %%rax; mov %%rax, 16(%0)"
                     :
                     : "r"(slots), "r"(&arrivals), "r"(&stop)
                     : "rax", "r14", "xmm9", "cc", "memory");
}

static void *worker(void *arg) {
    setup();
    scrub();
    spin_in_leaf();
    for (int i = 0; i < 3; i++) CHECK(chain_intact(slots[i], i));
    return arg;
}

int main(void) {
    pthread_t t = start(worker, NULL);
    await(1);
    churn(400);
    stop = 1;
    join(t);
    return finish();
}
