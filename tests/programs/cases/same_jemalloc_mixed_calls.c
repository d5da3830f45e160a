// what: blocks pass between the standard calls and shared jemalloc's own, in both directions, as its
//       manual allows
// leaks: 0 0
// libs: -ljemalloc
#include "case.h"
#include <jemalloc/jemalloc.h>

int main(void) {
    for (int i = 0; i < 1000; i++) {
        void *standard = make(300);
        CHECK(sallocx(standard, 0) >= 300);
        size_t size = xallocx(standard, 310, 0, 0); // it need not grow
        CHECK(size >= 300 && intact(standard, 300));
        sdallocx(standard, size, 0);

        void *extended = fill(mallocx(100, MALLOCX_ALIGN(64)), 100);
        CHECK((uintptr_t)extended % 64 == 0);
        extended = realloc(extended, 5000);
        CHECK(extended != NULL && intact(extended, 100));
        free(extended);
        free(fill(mallocx(1000, 0), 1000));
    }
    return finish();
}
