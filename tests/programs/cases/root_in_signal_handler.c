// what: a thread sits in a handler on its signal stack; one pointer is there, one on the stack that it left
// leaks: 0 0
#include "case.h"

static void *volatile passed;

static void handler(int sig) {
    void *volatile held = passed;
    passed = NULL;
    park();
    CHECK(sig && held);
}

static void *worker(void *arg) {
    void *volatile held = make(56);
    CHECK(sigaltstack(&(stack_t){.ss_sp = map_pages(1 << 17, MAP_PRIVATE), .ss_size = 1 << 17}, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL) == 0);
    passed = make(40);
    scrub();
    raise(SIGUSR1);
    return arg ? arg : held;
}

int main(void) {
    start(worker, NULL);
    await(1);
    return finish();
}
