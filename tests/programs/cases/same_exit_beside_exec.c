// what: in each of many children, one thread calls exit(0) while another executes true; whichever wins,
//       the status is 0
// leaks: 0 0
// honest: yes
#include "case.h"
static pthread_barrier_t both;

static void *execute(void *unused) {
    pthread_barrier_wait(&both);
    execl("/bin/true", "true", (char *)NULL);
    _exit(127);
}

int main(void) {
    int64_t end = now_ns() + 3000000000;
    for (int i = 0; i < 600 && now_ns() < end; i++) {
        pid_t child = fork();
        if (child == 0) {
            pthread_barrier_init(&both, NULL, 2);
            start(execute, NULL);
            pthread_barrier_wait(&both);
            usleep(i % 16 * 15);
            exit(0);
        }
        CHECK(wait_status(child) == 0);
    }
    return finish();
}
