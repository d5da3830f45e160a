// what: 100 forks while two threads allocate; every child must be able to allocate too
// leaks: 0 0
#include "case.h"
#include <poll.h>

static volatile int stop;

static void batch(size_t size) {
    void *blocks[200];
    for (int i = 0; i < 200; i++) ESCAPE(blocks[i] = malloc(size));
    for (int i = 0; i < 200; i++) free(blocks[i]);
}

static void *worker(void *arg) {
    for (size_t i = 0; !stop; i++) {
        batch(64 << i % 8);
        if (i % 8 == 7) usleep(1); // lets a tool that runs one thread at a time switch
    }
    return arg;
}

int main(void) {
    int fds[2];
    char byte = 0;
    CHECK(pipe(fds) == 0);
    pthread_t a = start(worker, NULL), b = start(worker, NULL);
    for (int i = 0; i < 100; i++) {
        pid_t pid = fork();
        CHECK(pid >= 0);
        if (pid == 0) {
            for (int k = 0; k < 8; k++) batch(64 << k);
            CHECK(write(fds[1], &byte, 1) == 1);
            for (;;) pause(); // the parent ends it, so that no exit report is at stake
        }
        int child_answered = poll(&(struct pollfd){fds[0], POLLIN, 0}, 1, 5000) == 1;
        kill(pid, SIGKILL);
        wait_status(pid);
        CHECK(child_answered && read(fds[0], &byte, 1) == 1);
    }
    stop = 1;
    join(a);
    join(b);
    return finish();
}
