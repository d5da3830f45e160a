// what: kept data is reachable only from a shared file mapping that the program filled and then made
//       read-only
// mode: free
// options: --cycle-every-ms 1 --poison
// resident: 1000
#include "case.h"

int main(void) {
    char name[] = "table-XXXXXX";
    int fd = mkstemp(name);
    CHECK(fd >= 0 && unlink(name) == 0 && ftruncate(fd, 4096) == 0);
    void **table = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(table != MAP_FAILED);
    for (int i = 0; i < 64; i++) table[i] = chain(i);
    CHECK(mprotect(table, 4096, PROT_READ) == 0);
    scrub();
    churn(100);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(table[i], i));
    return finish();
}
