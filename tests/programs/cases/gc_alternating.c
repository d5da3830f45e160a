// what: blocks that are kept lie among 400 MiB of lost ones of the same size, one to every page or so
// mode: reclaim
#include "case.h"

enum { SIZE = 200, LOST_FOR_EACH = 20, KEPT = (400 << 20) / SIZE / LOST_FOR_EACH };
static void *kept[KEPT];

int main(void) {
    for (int i = 0; i < KEPT; i++) {
        kept[i] = make(SIZE);
        for (int k = 0; k < LOST_FOR_EACH; k++) lose(SIZE);
    }
    for (int i = 0; i < KEPT; i++) CHECK(intact(kept[i], SIZE));
    return finish();
}
