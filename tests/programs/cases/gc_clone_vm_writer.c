// what: a child made by clone(CLONE_VM) counts in live blocks that lie among the parent's garbage; no
//       write is lost
// mode: spill
// options: --cycle-every-ms 1
// resident: 1000
#include "case.h"
#include <sched.h>
enum { COUNTERS = 256 };
static volatile long *volatile counters[COUNTERS];
static volatile int stop;
static char stack[1 << 16];

// Calls nothing, since it shares the parent's thread-local storage. Ends even if the parent has died.
static int count(void *unused) {
    static volatile long *seen[COUNTERS];
    static long expected[COUNTERS];
    for (uint64_t n = 0; !stop && n < 10000000000; n++) {
        int i = n % COUNTERS;
        volatile long *counter = counters[i];
        if (!counter) continue;
        if (counter != seen[i]) seen[i] = counter, expected[i] = 0;
        if (*counter != expected[i]) return 1;
        *counter = ++expected[i];
    }
    return 0;
}

int main(void) {
    pid_t child = clone(count, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    for (int64_t n = 0, end = now_ns() + 2500000000; now_ns() < end; n++) {
        long *block = calloc(1, 512);
        ESCAPE(block);
        if (n % 256 == 0) counters[n / 256 % COUNTERS] = block;
        if (n % 32 == 0) usleep(200);
    }
    stop = 1;
    CHECK(wait_status(child) == 0);
    return finish();
}
