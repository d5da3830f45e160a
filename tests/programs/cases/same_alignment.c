// what: malloc aligns to 16, posix_memalign up to 2 MiB and refuses bad alignments, calloc zeroes reused
//   memory
// leaks: 0 0
#include "case.h"

static NOINLINE int aligned(void *p, size_t to) {
    return p && (uintptr_t)p % to == 0;
}

int main(void) {
    void *p;
    for (size_t n = 16; n < 300000; n += n / 3) {
        CHECK(aligned(p = make(n), 16));
        free(p);
        volatile char *zeroed = calloc(n, 1);
        CHECK(aligned((void *)zeroed, 16));
        for (size_t i = 0; i < n; i++) CHECK(zeroed[i] == 0);
        free((void *)zeroed);
    }
    for (size_t to = 8; to <= 2 << 20; to *= 2) {
        CHECK(posix_memalign(&p, to, 100) == 0 && aligned(p, to));
        p = realloc(fill(p, 100), 5000);
        CHECK(p && intact(p, 100));
        free(p);
    }
    CHECK(posix_memalign(&p, 24, 100) == EINVAL);
    return finish();
}
