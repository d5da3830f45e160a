// what: kept data is reachable only from memory that a child would not get as it is
// mode: reclaim
#include "case.h"

int main(void) {
    void **pages[] = {map_pages(4096, MAP_PRIVATE), map_pages(4096, MAP_PRIVATE),
                      map_pages(4096, MAP_SHARED)};
    CHECK(madvise(pages[0], 4096, MADV_DONTFORK) == 0 && madvise(pages[1], 4096, MADV_WIPEONFORK) == 0);
    for (int i = 0; i < 60; i++) pages[i % 3][i] = chain(i);
    scrub();
    churn(400);
    for (int i = 0; i < 60; i++) CHECK(chain_intact(pages[i % 3][i], i));
    return finish();
}
