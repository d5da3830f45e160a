// what: code allocates for the first time while signals rain on the signal stack, from outside and inside it
// leaks: 0 0
#include "case.h"

#include <sys/time.h>

#define TEN(code) code code code code code code code code code code
#define THOUSAND_SITES() TEN(TEN(TEN(free(make(24));)))

enum { STACK_BYTES = 1 << 17 };
static char *signal_stack;
static volatile sig_atomic_t misplaced;

static void tick(int signal) {
    char scribble[8192];
    memset(scribble, signal, sizeof scribble);
    ESCAPE(scribble);
    misplaced |= (uintptr_t)scribble - (uintptr_t)signal_stack >= STACK_BYTES;
}

// NOLINTBEGIN(readability-function-size)
static void allocate_in_handler(int signal) {
    unsigned char own[4096];
    fill(own, sizeof own);
    THOUSAND_SITES();
    CHECK(signal && intact(own, sizeof own));
}

int main(void) {
    char stack[STACK_BYTES];
    CHECK(sigaltstack(&(stack_t){.ss_sp = signal_stack = stack, .ss_size = sizeof stack}, NULL) == 0);
    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_ONSTACK}, NULL));
    CHECK(!sigaction(SIGUSR1, &(struct sigaction){.sa_handler = allocate_in_handler, .sa_flags = SA_ONSTACK},
                     NULL));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL));
    THOUSAND_SITES();
    raise(SIGUSR1);
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
    CHECK(!sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) && !misplaced);
    signal_stack = NULL;
    return finish();
}
// NOLINTEND(readability-function-size)
