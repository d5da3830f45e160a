// Children, made in every way.
#include "chaos.h"
#include <sched.h>
#include <spawn.h>

static char *const TRUE[] = {"/bin/true", NULL};

BEHAVIOUR(fork_and_go_on) {
    struct node *volatile kept = chain(8);
    sigset_t some, old;
    sigemptyset(&some);
    sigaddset(&some, roll(actor, 2) ? SIGWINCH : SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &some, &old);
    uint64_t mask = blocked_now();
    unsigned ending = roll(actor, 3);
    pid_t child = fork();
    if (child == 0) {
        make_garbage(3000);
        if (!chain_intact(kept, 8) || blocked_now() != mask) _exit(1);
        if (ending == 0) execv(TRUE[0], TRUE);
        if (ending == 1) raise(SIGTERM);
        _exit(7);
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    observe(actor, " %x", wait_status(child));
    for (struct node *next; kept; kept = next) next = kept->next, free(kept);
}

static int execute_true(void *unused) {
    return unused ? 1 : execv(TRUE[0], TRUE);
}

BEHAVIOUR(start_a_program) {
    enum { STACK_BYTES = 8192 };
    _Alignas(16) char stack[STACK_BYTES];
    unsigned way = roll(actor, 4);
    pid_t child = 0;
    // posix_spawn blocks SIGCHLD for a while. If the child ended then, another thread's call would be cut
    // short.
    if (way == 0)
        CHECK(posix_spawn(&child, "/bin/sleep", NULL, NULL, (char *[]){"sleep", "100", NULL}, NULL) == 0);
    if (way == 0) nap(3000), kill(child, SIGTERM);
    if (way == 1 && (child = vfork()) == 0) _exit(execv(TRUE[0], TRUE));
    if (way == 2) child = clone(execute_true, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    if (way == 3) child = clone(execute_true, stack + STACK_BYTES, SIGCHLD, NULL);
    observe(actor, " %u %x", way, wait_status(child));
}

BEHAVIOUR(fail_to_execute) {
    int failures = 0;
    for (int i = 0; i < 20; i++, nap(200)) failures += execl("/bin", "bin", NULL) == -1 && errno == EACCES;
    observe(actor, " %d", failures);
}

struct count {
    volatile long *counter;
    volatile int stop;
};

// It calls nothing, since it has its parent's thread-local storage.
static int count_up(void *argument) {
    struct count *count = argument;
    for (long expected = 0; !count->stop && expected < 10000000000; *count->counter = ++expected)
        if (*count->counter != expected) return 1;
    return 0;
}

BEHAVIOUR(share_memory_with_a_child) {
    _Alignas(16) char stack[8192];
    struct count count = {calloc(1, 64), 0};
    pid_t child = clone(count_up, stack + sizeof stack, CLONE_VM | SIGCHLD, &count);
    make_garbage(2000);
    count.stop = 1;
    observe(actor, " %x", wait_status(child));
    free((void *)count.counter);
}
