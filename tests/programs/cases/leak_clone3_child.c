// what: a child made by syscall(SYS_clone3), or by fork where that call is refused, leaks 200 bytes
// leaks: 1 200
#include "case.h"
#include <linux/sched.h>
#include <sys/syscall.h>

int main(void) {
    struct clone_args args = {.exit_signal = SIGCHLD};
    pid_t pid = syscall(SYS_clone3, &args, sizeof args);
    if (pid < 0 && (errno == ENOSYS || errno == EPERM)) pid = fork();
    if (pid == 0) {
        lose(200);
        scrub();
        exit(0);
    }
    CHECK(wait_status(pid) == 0);
    return finish();
}
