// Prints how many bytes of stack each of some calls takes, by running it on a stack that was painted.
#include "case.h"
#include <fcntl.h>
#include <spawn.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10, PAINT = 0xa5 };
static char *const WORDS[] = {"/bin/true", NULL};
static unsigned char *stack;

static void do_nothing(int number) {
    (void)number;
}

static void allocate(void) {
    for (size_t size = 8; size < 64 << 20; size *= 2) free(realloc(calloc(1, size), 2 * size));
}

static void leak_much(void) {
    churn(100);
}

static void wait_briefly(void) {
    usleep(100);
    sigtimedwait(&(sigset_t){0}, NULL, &(struct timespec){0});
}

static void set_up_signals(void) {
    signal(SIGUSR1, do_nothing);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void take_a_signal(void) {
    signal(SIGUSR1, do_nothing);
    raise(SIGUSR1);
}

static void protect_a_block(void) {
    mprotect(valloc(4096), 4096, PROT_READ);
}

static void fork_and_wait(void) {
    pid_t child = fork();
    if (child == 0) execv(WORDS[0], WORDS);
    wait_status(child);
}

static void spawn(void) {
    pid_t child = 0;
    posix_spawnp(&child, "true", NULL, NULL, WORDS, environ);
    wait_status(child);
}

static void execute(void) {
    execvp("true", WORDS);
}

static void execute_by_descriptor(void) {
    fexecve(open(WORDS[0], O_RDONLY), WORDS, environ);
}

static void end(void) {
    lose(80);
    _exit(0);
}

// In a child, so that a call need not return. The stack is shared.
static void measure(const char *name, void (*function)(void)) {
    memset(stack, PAINT, STACK_BYTES);
    pid_t child = fork();
    if (child == 0) {
        ucontext_t task, back;
        unsigned char *own = function == fork_and_wait
                                 ? memset(map_pages(STACK_BYTES, MAP_PRIVATE), PAINT, STACK_BYTES)
                                 : stack;
        getcontext(&task);
        task.uc_stack = (stack_t){.ss_sp = own, .ss_size = STACK_BYTES};
        task.uc_link = &back;
        makecontext(&task, function, 0);
        swapcontext(&back, &task);
        memmove(stack, own, STACK_BYTES);
        _exit(0);
    }
    CHECK(wait_status(child) == 0);
    size_t unused = 0;
    while (stack[unused] == PAINT) unused++;
    dprintf(1, "%s %zu\n", name, STACK_BYTES - unused);
}

#define MEASURE(function) measure(#function, function)

int main(void) {
    stack = map_pages(STACK_BYTES, MAP_SHARED);
    MEASURE(allocate), MEASURE(leak_much), MEASURE(wait_briefly), MEASURE(set_up_signals),
        MEASURE(take_a_signal);
    MEASURE(protect_a_block), MEASURE(fork_and_wait), MEASURE(spawn), MEASURE(execute);
    MEASURE(execute_by_descriptor), MEASURE(end);
    return 0;
}
