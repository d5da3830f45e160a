// what: the main thread has unmapped its signal stack without disabling it, and then dies of SIGTERM as
//       asked
// leaks: 0 0
// exit: 143
#include "case.h"

int main(void) {
    void *stack = map_pages(1 << 16, MAP_PRIVATE);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = 1 << 16}, NULL) == 0);
    CHECK(munmap(stack, 1 << 16) == 0);
    say_ok();
    raise(SIGTERM);
}
