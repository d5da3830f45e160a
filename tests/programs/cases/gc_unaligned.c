// what: kept data is reachable only through an array of packed 9-byte records, so at every misalignment
// mode: reclaim
#include "case.h"

struct __attribute__((packed)) record {
    char kind;
    void *payload;
};

int main(void) {
    volatile struct record *records = make(64 * sizeof *records);
    for (int i = 0; i < 64; i++) records[i].payload = chain(i);
    scrub();
    churn(400);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(records[i].payload, i));
    return finish();
}
