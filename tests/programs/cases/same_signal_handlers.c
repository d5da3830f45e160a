// what: the program's handlers for signals that tools like to borrow run once per raise and never otherwise,
//   even at exit
// leaks: 0 0
#include "case.h"

static volatile sig_atomic_t expected, seen;
static char *page;

static void handler(int sig) {
    CHECK(sig == expected);
    seen++;
    if (sig == SIGSEGV) mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

static void *worker(void *arg) {
    void *volatile held = make(40);
    park();
    return arg ? arg : held;
}

int main(void) {
    int sigs[] = {SIGUSR1, SIGUSR2, SIGPWR, SIGXCPU, SIGURG, SIGPROF, SIGCHLD, SIGRTMIN, SIGRTMIN + 1};
    start(worker, NULL);
    await(1);
    for (int i = 0; i < 9; i++) {
        CHECK(signal(sigs[i], handler) != SIG_ERR);
        expected = sigs[i];
        CHECK(raise(sigs[i]) == 0 && seen == i + 1);
    }
    // A write barrier: the first store to a read-only page faults, and the handler opens the page.
    page = map_pages(4096, MAP_PRIVATE);
    CHECK(signal(SIGSEGV, handler) != SIG_ERR && mprotect(page, 4096, PROT_READ) == 0);
    expected = SIGSEGV;
    fill(page, 64);
    CHECK(seen == 10 && intact(page, 64));
    expected = 0;
    return finish();
}
