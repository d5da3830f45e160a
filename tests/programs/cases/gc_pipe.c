// what: kept data is reachable only through pointers queued in a pipe, a common way to hand work to a thread
// mode: reclaim
#include "case.h"

static NOINLINE void send_job(int fd, int id) {
    void *job = chain(id);
    CHECK(write(fd, &job, sizeof job) == sizeof job);
}

int main(void) {
    int fds[2];
    CHECK(pipe(fds) == 0);
    for (int i = 0; i < 64; i++) send_job(fds[1], i);
    scrub();
    churn(400);
    for (int i = 0; i < 64; i++) {
        void *job;
        CHECK(read(fds[0], &job, sizeof job) == sizeof job);
        CHECK(chain_intact(job, i));
    }
    return finish();
}
