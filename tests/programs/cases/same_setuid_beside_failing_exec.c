// what: setuid returns every time while another thread keeps trying to execute a file that does not exist
// leaks: 0 0
#include "case.h"
static volatile int stop;

static void *try_exec(void *unused) {
    for (arrive(); !stop; usleep(100))
        for (int i = 0; i < 50; i++) CHECK(execl("./no-such-program", "x", (char *)NULL) == -1);
    return unused;
}

int main(void) {
    pthread_t thread = start(try_exec, NULL);
    await(1);
    for (int64_t end = now_ns() + 1000000000; now_ns() < end; usleep(50)) CHECK(setuid(getuid()) == 0);
    stop = 1;
    join(thread);
    return finish();
}
