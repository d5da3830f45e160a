// what: a child frees a block twice, which glibc answers with abort, and would then exec; the misuse must
//       be reported
// leaks: 0 0
// misuses: 1
#include "case.h"

static void on_abort(int number) {
    _exit(0);
}

int main(int argc, char **argv) {
    if (argc == 2) return 0;
    pid_t pid = fork();
    if (pid == 0) {
        signal(SIGABRT, on_abort);
        void *volatile block = make(40);
        free(block);
        free(block);
        CHECK(execl(argv[0], argv[0], "again", (char *)NULL) == 0);
    }
    CHECK(wait_status(pid) == 0);
    return finish();
}
