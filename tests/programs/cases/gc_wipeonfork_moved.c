// what: kept data is reachable only from a MADV_WIPEONFORK table that mremap has grown and moved
// mode: free
// options: --cycle-every-ms 1 --poison
// resident: 1000
#include "case.h"

int main(void) {
    void **table = map_pages(4096, MAP_PRIVATE);
    CHECK(madvise(table, 4096, MADV_WIPEONFORK) == 0);
    table = mremap(table, 4096, 16 << 20, MREMAP_MAYMOVE);
    CHECK(table != MAP_FAILED);
    for (int i = 0; i < 64; i++) table[i] = chain(i);
    scrub();
    churn(100);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(table[i], i));
    return finish();
}
