// what: a child traced by its parent, as under gdb or strace, allocates and exits with its own status
// leaks: 0 0
#include "case.h"
#include <sys/ptrace.h>

int main(void) {
    warm_up();
    pid_t pid = fork();
    if (pid == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        free(make(40));
        exit(6);
    }
    int status;
    while (status = wait_status(pid), WIFSTOPPED(status))
        CHECK(ptrace(PTRACE_CONT, pid, NULL, (void *)(long)WSTOPSIG(status)) == 0);
    CHECK(status == 6 << 8);
    return finish();
}
