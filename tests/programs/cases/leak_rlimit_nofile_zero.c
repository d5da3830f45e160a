// what: the program forbids itself any new descriptor, as OpenSSH's rlimit sandbox does, then leaks and
//       exits normally
// leaks: 1 80
// gap: some memory
#include "case.h"
#include <sys/resource.h>

int main(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    CHECK(dup(1) == -1);
    lose(80);
    return finish();
}
