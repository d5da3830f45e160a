// what: kept data is reachable only from a private anonymous mapping
// mode: reclaim
#include "case.h"

int main(void) {
    void **arena = map_pages(1 << 20, MAP_PRIVATE);
    for (int i = 0; i < 64; i++) arena[i * 2000] = chain(i);
    scrub();
    churn(400);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(arena[i * 2000], i));
    return finish();
}
