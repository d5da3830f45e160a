// what: the program leaks and closes every descriptor up to its limit, as daemons do
// leaks: 1 80
#include "case.h"

int main(void) {
    lose(80);
    say_ok();
    long limit = sysconf(_SC_OPEN_MAX);
    for (long fd = 0; fd < limit && fd < 1 << 20; fd++) close(fd);
    scrub();
    return 0;
}
