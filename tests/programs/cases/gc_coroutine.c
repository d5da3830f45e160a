// what: two coroutines, on a malloc'd and an mmap'd stack, and main take turns making garbage; each keeps
//   data in locals
// mode: reclaim
#include "case.h"
#include <ucontext.h>

static ucontext_t contexts[3];

static void take_turns(int me) {
    struct node *volatile kept[16];
    for (int i = 0; i < 16; i++) kept[i] = chain(me * 16 + i);
    for (int turn = 0; turn < 10; turn++) {
        churn(14);
        for (int i = 0; i < 16; i++) CHECK(chain_intact(kept[i], me * 16 + i));
        CHECK(swapcontext(&contexts[me], &contexts[(me + 1) % 3]) == 0);
    }
}

int main(void) {
    for (int i = 1; i < 3; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack.ss_sp = i == 1 ? make(1 << 17) : map_pages(1 << 17, MAP_PRIVATE);
        contexts[i].uc_stack.ss_size = 1 << 17;
        makecontext(&contexts[i], (void (*)(void))take_turns, 1, i);
    }
    take_turns(0);
    return finish();
}
