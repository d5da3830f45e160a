// what: live pages that lie among garbage take madvise as anonymous memory does: MADV_FREE succeeds, and
//       MADV_DONTNEED_LOCKED leaves zeros
// mode: spill
// options: --cycle-every-ms 1
// resident: 1000
#include "case.h"
enum { DONTNEED_LOCKED = 24 };
static char *volatile kept[16];

// Keeps a few page-sized buffers among 80 MB of lost ones from the same place.
static NOINLINE void keep_some_pages(void) {
    for (int i = 0; i < 20000; i++) {
        char *page = fill(valloc(4096), 4096);
        if (i % 500 == 250 && i / 500 < 16) kept[i / 500] = page;
        if (i % 100 == 0) usleep(1000);
    }
}

int main(void) {
    int known = madvise(map_pages(4096, MAP_PRIVATE), 4096, DONTNEED_LOCKED) == 0; // since Linux 5.18
    keep_some_pages();
    for (int i = 0; i < 16; i++) CHECK(intact(kept[i], 4096));
    for (int i = 0; known && i < 16; i += 2)
        CHECK(madvise(kept[i], 4096, DONTNEED_LOCKED) == 0 && kept[i][0] == 0);
    for (int i = 1; i < 16; i += 2) CHECK(madvise(kept[i], 4096, MADV_FREE) == 0);
    return finish();
}
