// what: a leak in the handler of a raised signal; the stack crosses the signal frame
// leaks: 1 80
// stack: on_signal send_signal main
#include "case.h"

static NOINLINE void on_signal(int sig) {
    ESCAPE(make(sig == SIGUSR1 ? 80 : 1));
}
static NOINLINE void send_signal(void) {
    CHECK(raise(SIGUSR1) == 0);
}

int main(void) {
    warm_up();
    signal(SIGUSR1, on_signal);
    send_signal();
    return finish();
}
