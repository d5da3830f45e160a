// what: as a test framework's death tests do, a child made by clone() calls execv on an 8 KiB stack
// leaks: 0 0
// libs: -Wl,-z,now
#include "case.h"
#include <sched.h>

// A stack with inaccessible pages below it. Returns its lowest byte.
static char *guarded_stack(size_t size) {
    char *pages = map_pages(65536 + size, MAP_PRIVATE);
    CHECK(mprotect(pages, 65536, PROT_NONE) == 0);
    return pages + 65536;
}

static int child(void *unused) {
    execv("/bin/true", (char *[]){"true", NULL});
    return 127;
}

int main(void) {
    CHECK(wait_status(clone(child, guarded_stack(8192) + 8192 - 64, SIGCHLD, NULL)) == 0);
    return finish();
}
