// what: kept data is reachable only through NaN-boxed pointers
// mode: reclaim
#include "case.h"

int main(void) {
    volatile uint64_t *values = make(64 * sizeof(uint64_t));
    for (int i = 0; i < 64; i++) values[i] = 0xfffcUL << 48 | (uintptr_t)chain(i);
    scrub();
    churn(400);
    for (int i = 0; i < 64; i++) CHECK(chain_intact((void *)(values[i] & 0xffffffffffffUL), i));
    return finish();
}
