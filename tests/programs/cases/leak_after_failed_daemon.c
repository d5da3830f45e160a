// what: daemon() fails because the user may have no more processes; the program stays in the foreground
//       and leaks
// leaks: 1 80
#include "case.h"
#include <sys/resource.h>

int main(void) {
    if (getuid() == 0) CHECK(setuid(65534) == 0); // the limit does not bind root
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_NPROC, &usual) == 0);
    CHECK(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, usual.rlim_max}) == 0);
    CHECK(daemon(1, 1) == -1 && errno == EAGAIN);
    CHECK(setrlimit(RLIMIT_NPROC, &usual) == 0);
    lose(80);
    return finish();
}
