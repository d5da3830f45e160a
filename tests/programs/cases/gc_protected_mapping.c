// what: kept data is reachable only from two pages that are read-only and PROT_NONE while the garbage is made
// mode: reclaim
#include "case.h"

int main(void) {
    void **readonly = map_pages(4096, MAP_PRIVATE), **sealed = map_pages(4096, MAP_PRIVATE);
    for (int i = 0; i < 32; i++) {
        readonly[i] = chain(i);
        sealed[i] = chain(100 + i);
    }
    CHECK(mprotect(readonly, 4096, PROT_READ) == 0 && mprotect(sealed, 4096, PROT_NONE) == 0);
    scrub();
    churn(400);
    CHECK(mprotect(sealed, 4096, PROT_READ) == 0);
    for (int i = 0; i < 32; i++) CHECK(chain_intact(readonly[i], i));
    for (int i = 0; i < 32; i++) CHECK(chain_intact(sealed[i], 100 + i));
    return finish();
}
