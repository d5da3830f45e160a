// what: the last pointers were in a mapping since unmapped (40) and in a page since wiped by MADV_DONTNEED
//   (56)
// leaks: 2 96
#include "case.h"

static void **volatile gone, **volatile wiped;

static NOINLINE void discard(void) {
    gone = map_pages(4096, MAP_PRIVATE);
    wiped = map_pages(4096, MAP_PRIVATE);
    gone[1] = make(40);
    wiped[1] = make(56);
    CHECK(munmap(gone, 4096) == 0 && madvise(wiped, 4096, MADV_DONTNEED) == 0);
}

int main(void) {
    discard();
    return finish();
}
