// what: a daemon fills a table in its data segment, makes it read-only and drops root; what the table
//       holds stays intact
// mode: free
// options: --cycle-every-ms 1 --poison
// resident: 1000
#include "case.h"
static void *volatile table[512] __attribute__((aligned(4096))) = {(void *)1};

int main(void) {
    for (int i = 0; i < 64; i++) table[i] = chain(i);
    CHECK(mprotect((void *)table, sizeof table, PROT_READ) == 0);
    if (geteuid() == 0) CHECK(setuid(65534) == 0);
    scrub();
    churn(100);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(table[i], i));
    return finish();
}
