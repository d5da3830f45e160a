// what: the program leaks memory and descriptors, and exits with no descriptor left to open
// leaks: 1 80
#include "case.h"
#include <sys/resource.h>

int main(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 64;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    lose(80);
    while (dup(1) >= 0) {
    }
    CHECK(errno == EMFILE);
    return finish();
}
