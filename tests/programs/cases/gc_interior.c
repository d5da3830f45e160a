// what: kept data is reachable only through low-tagged, interior and one-past-the-end pointers stored in a
//   heap block
// mode: reclaim
#include "case.h"

static const int offsets[4] = {1, 7, 40, sizeof(struct node)};

int main(void) {
    char *volatile *table = make(64 * sizeof(char *));
    for (int i = 0; i < 64; i++) table[i] = (char *)chain(i) + offsets[i % 4];
    scrub();
    churn(400);
    for (int i = 0; i < 64; i++) CHECK(chain_intact(table[i] - offsets[i % 4], i));
    return finish();
}
