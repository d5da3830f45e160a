// Handlers, their stacks and masks, and the calls that they interrupt.
#include "chaos.h"
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/syscall.h>

enum { SIGNAL_COUNT = 4, QUEUED = 300, ALTERNATE_BYTES = 64 << 10 };
#define SIGNAL_AT(index) (SIGRTMIN + 1 + (int)(index))

static int flags_of[SIGNAL_COUNT];

// What the handler is to do on this thread, and what it saw.
static __thread struct visit {
    stack_t alternate;
    sigjmp_buf *way_out;
    int wake_fd;
    bool allocates;
    volatile int count, last_value, out_of_order, stack_flags;
    volatile bool on_alternate, context_has_alternate, mask_varied;
    volatile uint64_t mask;
} visit;

static void on_signal(int number, siginfo_t *info, void *context) {
    int error = errno;
    stack_t now;
    sigaltstack(NULL, &now);
    uint64_t mask = blocked_now() & ~(3UL << 31); // libc's own two are not the program's to see
    visit.mask_varied |= visit.count && visit.mask != mask;
    visit.mask = mask;
    visit.stack_flags = now.ss_flags;
    visit.on_alternate = (uintptr_t)&now - (uintptr_t)visit.alternate.ss_sp < visit.alternate.ss_size;
    visit.context_has_alternate = ((ucontext_t *)context)->uc_stack.ss_sp == visit.alternate.ss_sp;
    visit.out_of_order += info->si_signo != number || info->si_value.sival_int < visit.last_value;
    visit.last_value = info->si_value.sival_int;
    visit.count++;
    if (visit.allocates) make_garbage(200), spin(2000), nap(2000);
    if (visit.wake_fd && visit.count == 3) write(visit.wake_fd, "x", 1);
    if (visit.way_out) siglongjmp(*visit.way_out, 1);
    errno = error;
}

// The library sees nothing of a handler that is installed like this.
static void install_past_libc(int number, const struct sigaction *action) {
    struct {
        void *handler;
        long flags;
        void *restorer;
        uint64_t mask;
    } raw = {0};
    CHECK(syscall(SYS_rt_sigaction, number, NULL, &raw, sizeof raw.mask) == 0);
    raw.handler = (void *)action->sa_sigaction;
    CHECK(syscall(SYS_rt_sigaction, number, &raw, NULL, sizeof raw.mask) == 0);
}

void choose_handlers(struct actor *director) {
    bool any_raw = roll(director, 4) == 0;
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, old;
        bool raw = any_raw && i == 0;
        action.sa_flags |=
            (roll(director, 2) ? SA_RESTART : 0) | (roll(director, 2) && !raw ? SA_ONSTACK : 0);
        if (roll(director, 3) == 0) sigfillset(&action.sa_mask);
        sigaddset(&action.sa_mask, SIGURG);
        CHECK(sigaction(SIGNAL_AT(i), &action, &old) == 0);
        if (raw) install_past_libc(SIGNAL_AT(i), &action);
        flags_of[i] = action.sa_flags | (raw ? SA_NOCLDSTOP : 0);
        observe(director, "handler %d: was %x, is %x\n", i, old.sa_flags, flags_of[i]);
    }
}

static bool is_raw(unsigned index) {
    return flags_of[index] & SA_NOCLDSTOP;
}

static void begin_visit(struct actor *actor) {
    visit = (struct visit){0};
    if (roll(actor, 3) == 0) return;
    visit.alternate = (stack_t){.ss_sp = malloc(ALTERNATE_BYTES), .ss_size = ALTERNATE_BYTES};
    CHECK(sigaltstack(&visit.alternate, NULL) == 0);
}

static void end_visit(struct actor *actor, unsigned index) {
    stack_t old;
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0);
    observe(actor, " handler %u: %d %d %d %lx %d, after %d %d", index, visit.on_alternate,
            visit.context_has_alternate || is_raw(index), visit.stack_flags, visit.mask, visit.mask_varied,
            old.ss_sp == visit.alternate.ss_sp, old.ss_flags);
    free(visit.alternate.ss_sp);
}

BEHAVIOUR(raise_a_signal) {
    unsigned index = roll(actor, SIGNAL_COUNT);
    sigjmp_buf way_out;
    begin_visit(actor);
    visit.allocates = roll(actor, 2);
    visit.way_out = roll(actor, 2) ? &way_out : NULL;
    if (!sigsetjmp(way_out, 1)) raise(SIGNAL_AT(index));
    observe(actor, " %d", visit.count);
    end_visit(actor, index);
}

static timer_t start_timer(int number, long microseconds) {
    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number, ._sigev_un._tid = gettid()};
    struct timespec interval = {0, microseconds * 1000};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){interval, interval}, NULL) == 0);
    return timer;
}

// With SA_RESTART a read goes on until the third signal writes a byte. Any other call ends with EINTR.
BEHAVIOUR(interrupt_a_call) {
    unsigned index = roll(actor, SIGNAL_COUNT), way = roll(actor, 6);
    int ends[2];
    char byte;
    sigset_t during;
    sigjmp_buf way_out;
    volatile long result = -2;
    CHECK(pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");
    sigemptyset(&during);
    sigaddset(&during, SIGWINCH);
    begin_visit(actor);
    visit.wake_fd = flags_of[index] & SA_RESTART ? ends[1] : 0;
    timer_t timer = start_timer(SIGNAL_AT(index), 4000);
    if (!sigsetjmp(way_out, 1)) {
        if (way == 0) result = read(ends[0], &byte, 1);
        if (way == 1) result = getc_unlocked(stream);
        if (way == 2) result = nanosleep(&(struct timespec){100}, NULL);
        if (way == 3) result = poll(NULL, 0, 100000);
        if (way == 4) result = sigsuspend(&during);
        if (way == 5) {
            visit.way_out = &way_out;
            for (;;) pause();
        }
    }
    visit.way_out = NULL;
    observe(actor, " %u %ld %d", way, result, result == -1 ? errno : 0);
    CHECK(timer_delete(timer) == 0);
    // Another tick may have come before or after the call, with the thread's usual mask.
    if (way == 4) visit.mask = visit.mask_varied = 0;
    fclose(stream), close(ends[1]);
    struct node *volatile kept = chain(7);
    spin(3000);
    observe(actor, " %d", chain_intact(kept, 7));
    for (struct node *next; kept; kept = next) next = kept->next, free(kept);
    end_visit(actor, index);
}

struct sender {
    pthread_t target;
    int number;
};

static void *send_in_order(void *argument) {
    const struct sender *sender = argument;
    for (int i = 1; i <= QUEUED; i++) {
        while (pthread_sigqueue(sender->target, sender->number, (union sigval){.sival_int = i}) != 0)
            nap(100);
        if (i % 8 == 0) nap(30);
    }
    return NULL;
}

BEHAVIOUR(take_signals_while_allocating) {
    unsigned index = 1 + roll(actor, SIGNAL_COUNT - 1);
    struct sender sender = {pthread_self(), SIGNAL_AT(index)};
    begin_visit(actor);
    pthread_t thread = start(send_in_order, &sender);
    for (size_t size = 16; visit.count < QUEUED; size = size % (1 << 20) * 4 + 8) {
        void *volatile block = malloc(size);
        free(block);
    }
    join(thread);
    observe(actor, " %d %d", visit.count, visit.out_of_order);
    end_visit(actor, index);
}

// Natively no signal ever runs on these, so they may be anything.
BEHAVIOUR(register_a_useless_stack) {
    static char shared[ALTERNATE_BYTES], tiny[2048];
    const stack_t stacks[] = {{shared, 0, sizeof shared}, {tiny, 0, sizeof tiny}, {(void *)4096, 0, 1 << 20}};
    unsigned kind = roll(actor, COUNT_OF(stacks));
    observe(actor, " %u %d", kind, sigaltstack(&stacks[kind], NULL));
    spin(5000);
    nap(3000);
    observe(actor, " %d %d", shared[sizeof shared - 100],
            sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
}
