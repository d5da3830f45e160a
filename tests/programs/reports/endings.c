// endings HOW...: does each thing in turn, then exits 0.
#include "case.h"

#include <fcntl.h>

static NOINLINE void free_twice(void) {
    void *volatile block = make(24);
    free(block);
    free(block); // NOLINT(clang-analyzer-unix.Malloc)
    BARRIER();
}

static NOINLINE void lose_in_child(void) {
    pid_t child = fork();
    if (child == 0) {
        lose(30);
        scrub();
        exit(0);
    }
    CHECK(wait_status(child) == 0);
}

static void wait_for_a_signal(void) {
    CHECK(write(1, "ready\n", 6) == 6);
    pause();
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "leak") == 0) lose(100);
        if (strcmp(argv[i], "fork") == 0) lose_in_child();
        if (strcmp(argv[i], "free-twice") == 0) free_twice();
        if (strcmp(argv[i], "churn") == 0) churn(200);
        if (strcmp(argv[i], "unblock") == 0) CHECK(fcntl(2, F_SETFL, O_NONBLOCK) == 0);
        if (strcmp(argv[i], "wait") == 0) wait_for_a_signal();
        if (strcmp(argv[i], "die") == 0) raise(SIGKILL);
        if (strcmp(argv[i], "fail") == 0) return 3;
    }
    return finish();
}
