// what: impossible sizes give NULL and ENOMEM, and a failed realloc leaves the old block as it was
// leaks: 0 0
#include "case.h"

static volatile size_t sizes[] = {1UL << 60, SIZE_MAX - 7, SIZE_MAX};
static void *volatile result, *volatile held;

int main(void) {
    held = make(40);
    for (int i = 0; i < 3; i++) {
        void *out;
        errno = 0;
        result = malloc(sizes[i]);
        BARRIER();
        CHECK(result == NULL && errno == ENOMEM);
        result = realloc(held, sizes[i]);
        CHECK(result == NULL && intact(held, 40));
        CHECK(posix_memalign(&out, 64, sizes[i]) == ENOMEM);
    }
    free(held);
    return finish();
}
