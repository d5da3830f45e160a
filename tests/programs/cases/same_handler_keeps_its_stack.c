// what: a daemon has a signal stack for crashes only; its SIGALRM handler, without SA_ONSTACK, runs on the
//       ordinary stack and may use 64 KiB
// leaks: 0 0
// probe: yes
#include "case.h"
#include <sys/epoll.h>
#include <sys/time.h>
static volatile int alarms;

// A stack with inaccessible pages below it. Returns its lowest byte.
static char *guarded_stack(size_t size) {
    char *pages = map_pages(65536 + size, MAP_PRIVATE);
    CHECK(mprotect(pages, 65536, PROT_NONE) == 0);
    return pages + 65536;
}

static void on_alarm(int number) {
    char line[65536];
    for (size_t i = sizeof line; i > 0; i -= 1024) fill(line + i - 1024, 1024);
    alarms++;
}

int main(void) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = guarded_stack(32768), .ss_size = 32768}, NULL) == 0);
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 300000}, {0, 300000}}, NULL) == 0);
    int poller = epoll_create1(0);
    for (struct epoll_event event; alarms < 4;) epoll_wait(poller, &event, 1, 1000);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    return finish();
}
