// what: the program leaks and then ends by an exit_group instruction of its own; the run must
//       not be called clean
// leaks: 1 80
// honest: yes
#include "case.h"
#include <sys/syscall.h>

int main(void) {
    lose(80);
    raw_call(SYS_exit_group, finish(), 0, 0, 0);
    return 1;
}
