// what: a mapping has a guard marker, which faults when read, as thread stacks have from glibc 2.42 on; the
//   thread that exits has a signal stack that was registered by raw instruction
// leaks: 1 40
#include "case.h"
#include <sys/syscall.h>

enum { GUARD_INSTALL = 102, STACK_BYTES = 256 << 10 };

static void on_signal(int number) {
}

static void *sleeper(void *unused) {
    arrive();
    for (;;) pause();
}

int main(void) {
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    *(void **)(pages + 2 * page) = make(24);
    CHECK(madvise(pages + page, page, GUARD_INSTALL) == 0 || errno == EINVAL);

    stack_t stack = {.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    static void *volatile kept;
    kept = stack.ss_sp;
    CHECK(raw_call(SYS_sigaltstack, (long)&stack, 0, 0, 0) == 0);
    CHECK(signal(SIGUSR1, on_signal) != SIG_ERR && raise(SIGUSR1) == 0);
    start(sleeper, NULL);
    await(1);
    lose(40);
    scrub();
    return finish();
}
