// what: an alarm without SA_RESTART ends an fgets on an empty pipe, every time, while another thread makes
//       garbage
// mode: reclaim
// options: --cycle-every-ms 1
// resident: 1000
#include "case.h"
#include <sys/time.h>
static volatile int alarms, stop;

static void on_alarm(int number) {
    alarms++;
}
static void *make_garbage(void *unused) {
    for (; !stop; usleep(500)) lose(40000);
    return unused;
}

int main(void) {
    int ends[2], missed = 0;
    char line[8];
    sigset_t all, old;
    CHECK(pipe(ends) == 0);
    FILE *in = fdopen(ends[0], "r");
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL) == 0);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    pthread_t thread = start(make_garbage, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    for (int64_t end = now_ns() + 2000000000; now_ns() < end; clearerr(in)) {
        // The first alarm is the time-out. A second one, 200 ms later, only keeps the case from hanging.
        int64_t armed = now_ns();
        alarms = 0;
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200000}, {0, 10000}}, NULL) == 0);
        if (now_ns() - armed > 1000000) continue;
        CHECK(fgets(line, sizeof line, in) == NULL && errno == EINTR);
        missed += alarms > 1;
        CHECK(missed < 2); // on a busy machine, one alarm might come before its call
    }
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    stop = 1;
    join(thread);
    return finish();
}
