// what: a detached thread's result is lost (72); that of a thread which can still be joined is not
// leaks: 1 72
#include "case.h"
#include <sys/stat.h>

static void *worker(void *size) {
    void *result = make((size_t)size);
    await(1);
    return result;
}

static void await_only_thread(void) {
    struct stat tasks;
    while (stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3) usleep(1000);
}

int main(void) {
    start(worker, (void *)40);
    CHECK(pthread_detach(start(worker, (void *)72)) == 0);
    arrive();
    await_only_thread();
    return finish();
}
