// what: with the spill directory on a noexec mount, live pages that lie among garbage can still be made
//       executable
// mode: spill
// options: --cycle-every-ms 1 --spill-dir .
// resident: 1000
#include "case.h"
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
static char *volatile kept[16];

// Keeps a few page-sized buffers among 80 MB of lost ones from the same place.
static NOINLINE void keep_some_pages(void) {
    for (int i = 0; i < 20000; i++) {
        char *page = fill(valloc(4096), 4096);
        if (i % 500 == 250 && i / 500 < 16) kept[i / 500] = page;
        if (i % 100 == 0) usleep(1000);
    }
}

// Only this process sees the mount, which ends with it.
static int make_directory_noexec(void) {
    char here[PATH_MAX];
    return getcwd(here, sizeof here) && unshare(CLONE_NEWNS) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount(here, here, NULL, MS_BIND, NULL) == 0 &&
           mount(NULL, here, NULL, MS_REMOUNT | MS_BIND | MS_NOEXEC, NULL) == 0 && chdir(here) == 0;
}

int main(void) {
    if (!make_directory_noexec()) return finish(); // not allowed here
    keep_some_pages();
    for (int i = 0; i < 16; i++)
        CHECK(mprotect(kept[i], 4096, PROT_READ | PROT_EXEC) == 0 && intact(kept[i], 4096));
    return finish();
}
