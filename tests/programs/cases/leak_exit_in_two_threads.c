// what: in each of 60 children, 50 bytes are lost and then two threads call exit at the same moment
// leaks: 60 3000
#include "case.h"

static pthread_barrier_t together;

static void *leave(void *unused) {
    pthread_barrier_wait(&together);
    exit(0);
}

int main(void) {
    for (int i = 0; i < 60; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            lose(50);
            scrub();
            CHECK(pthread_barrier_init(&together, NULL, 2) == 0);
            start(leave, NULL);
            leave(NULL);
        }
        CHECK(wait_status(pid) == 0);
    }
    return finish();
}
