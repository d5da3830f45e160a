// what: the program leaks and then ends by an exit_group instruction of its own, as Go does; the run must
//       not be called clean
// leaks: 1 80
// honest: yes
#include "case.h"
#include <sys/syscall.h>

static NOINLINE void leave(int status) {
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(status) : "rcx", "r11", "memory");
}

int main(void) {
    lose(80);
    leave(finish());
    return 1;
}
