// what: signal, sigaction, fork and _exit work before the program has allocated anything
// leaks: 0 0
#include "case.h"

int main(void) {
    struct sigaction old;
    CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    CHECK(sigaction(SIGPIPE, NULL, &old) == 0 && old.sa_handler == SIG_IGN);
    pid_t pid = fork();
    if (pid == 0) _exit(4);
    CHECK(wait_status(pid) == 4 << 8);
    return finish();
}
