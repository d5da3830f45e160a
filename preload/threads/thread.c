#include "threads/thread.h"

#include "libc/glibc.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "process/filters.h"

#include <errno.h>
#include <sys/resource.h>

enum { SPARES_TRIED = 4 };
#define MAIN_STACK_BYTES_MAX (64UL << 20)

THREAD_LOCAL struct thread *thread_current;
struct thread *threads;
struct table thread_stacks = {.record_size = sizeof(struct thread_stack)};

static THREAD_LOCAL uintptr_t own_control;
static struct lock lock;
// A queue of records whose threads have ended, or may have.
static struct thread *first_spare, *last_spare;

static void add_spare(struct thread *thread) {
    thread->is_spare = true;
    thread->next_spare = NULL;
    *(first_spare ? &last_spare->next_spare : &first_spare) = thread;
    last_spare = thread;
}

// Each thread has a clock, which only its own process can read. Seccomp filters allow that more often than
// tgkill.
static bool is_gone(int tid) {
    enum { OF_THREAD = 4, OF_SCHEDULER = 2 };
    struct timespec time;
    return SYSCALL(clock_gettime, (int)(~(unsigned)tid << 3) | OF_THREAD | OF_SCHEDULER, &time) == -EINVAL;
}

static struct thread *take_spare(void) {
    for (int tries = 0; first_spare && tries < SPARES_TRIED; tries++) {
        struct thread *thread = first_spare;
        first_spare = thread->next_spare;
        if (!thread->tid || is_gone(thread->tid)) return thread;
        add_spare(thread);
    }
    return NULL;
}

// Takes the lock itself, since a stack cache is made with none held.
static struct thread *take_record(void) {
    lock_acquire(&lock, RANK_THREADS);
    struct thread *thread = take_spare();
    if (thread) {
        struct thread *next = thread->next;
        struct stack_cache *stacks = thread->stacks;
        __builtin_memset(thread, 0, offsetof(struct thread, cache));
        thread->next = next;
        thread->stacks = stacks;
    }
    lock_release(&lock, RANK_THREADS);
    if (thread) return thread;

    thread = memory_map(sizeof *thread);
    if (thread) thread->stacks = stack_cache_create();
    if (!thread || !thread->stacks) {
        memory_unmap(thread);
        return NULL;
    }
    lock_acquire(&lock, RANK_THREADS);
    if (!threads) size_classes_init();
    thread->next = threads;
    threads = thread;
    lock_release(&lock, RANK_THREADS);
    return thread;
}

static void attach(struct thread *thread, struct thread_stack stack, struct range readable) {
    // A signal handler that ran first may have had another record adopted, which is then left to lapse.
    if (thread_current) thread_current->tid = 0;
    thread->tid = stack.tid = (int)SYSCALL(gettid);
    thread->control = stack.control = own_control = thread_pointer();
    struct thread_stack *record = table_insert(&thread_stacks, stack.control);
    if (record) *record = stack;
    stack_cache_adopt(thread->stacks, readable.start, readable.end);
    critical_adopt(&thread->deferred);
    signal_stack_adopt(&thread->signal_stack);
    thread_current = thread;
}

static struct range main_stack(void) {
    struct rlimit limit = {0};
    SYSCALL(getrlimit, RLIMIT_STACK, &limit);
    uintptr_t top = ROUND_UP(glibc_initial_stack(), PAGE_BYTES);
    return (struct range){top - MIN(limit.rlim_cur, MAIN_STACK_BYTES_MAX), top};
}

struct thread *thread_adopt(void) {
    filters_inherit();
    bool is_main = !threads && SYSCALL(gettid) == SYSCALL(getpid);
    struct thread *thread = thread_current ? NULL : take_record();
    if (!thread) return thread_current;
    lock_acquire(&lock, RANK_THREADS);
    if (is_main) {
        attach(thread, (struct thread_stack){.range = {0, glibc_initial_stack()}}, main_stack());
    } else {
        attach(thread, (struct thread_stack){.range = {0, thread_pointer()}}, (struct range){0});
        add_spare(thread);
    }
    lock_release(&lock, RANK_THREADS);
    return thread;
}

struct thread *thread_prepare(void *(*routine)(void *), void *argument) {
    struct thread *thread = take_record();
    if (thread) {
        thread->routine = routine;
        thread->argument = argument;
    }
    return thread;
}

void thread_discard(struct thread *thread) {
    lock_acquire(&lock, RANK_THREADS);
    thread->argument = NULL;
    add_spare(thread);
    lock_release(&lock, RANK_THREADS);
}

void thread_begin(struct thread *thread, uintptr_t entry_sp) {
    struct thread_stack stack = {.range = thread->given_stack, .entry_sp = entry_sp};
    if (!range_contains(stack.range, entry_sp)) {
        // The thread pointer is near the top of a stack that is at least as large as was asked for.
        uintptr_t control = thread_pointer();
        size_t above = glibc_bytes_above_thread_pointer();
        stack.range = (struct range){
            above ? MIN(control + above + (TLS_LIES_ABOVE ? PAGE_BYTES : 0) - thread->stack_bytes, entry_sp)
                  : entry_sp,
            control};
        stack.owned_by_libc = true;
    }
    lock_acquire(&lock, RANK_THREADS);
    attach(thread, stack, stack.range);
    lock_release(&lock, RANK_THREADS);
}

void thread_note_main_entry(uintptr_t entry_sp) {
    lock_acquire(&lock, RANK_THREADS);
    struct thread_stack *stack = table_find(&thread_stacks, thread_pointer());
    if (stack) stack->entry_sp = entry_sp;
    lock_release(&lock, RANK_THREADS);
}

void thread_end(void *result) {
    struct thread *thread = thread_current;
    if (!thread) return;
    heap_cache_flush(&thread->cache);
    lock_acquire(&lock, RANK_THREADS);
    struct thread_stack *stack = table_find(&thread_stacks, thread->control);
    if (stack) stack->ended = true;
    if (!thread->is_spare) add_spare(thread);
    if (stack && result) stack->result = result;
    lock_release(&lock, RANK_THREADS);
}

void thread_release_result(uintptr_t control, const void *result) {
    lock_acquire(&lock, RANK_THREADS);
    // After a join the stack may belong to another thread already, whose result is another.
    struct thread_stack *stack = table_find(&thread_stacks, control);
    if (stack && (!result || stack->result == result)) stack->result = NULL;
    lock_release(&lock, RANK_THREADS);
}

bool thread_control_is_intact(uintptr_t control) {
    return *(const uintptr_t *)((uintptr_t)&own_control - thread_pointer() + control) == control;
}

void threads_lock(void) {
    lock_acquire(&lock, RANK_THREADS);
}

void threads_unlock(void) {
    lock_release(&lock, RANK_THREADS);
}

// The child may go on using what lay on another thread's stack. So that stack is no longer a thread's, which
// would be dead with it, but plain memory.
static void forget_stack(const struct thread *thread) {
    struct thread_stack *stack = table_find(&thread_stacks, thread->control);
    if (stack && stack->tid == thread->tid && !stack->ended) table_remove(&thread_stacks, stack);
}

void threads_forget_others(void) {
    first_spare = NULL;
    for (struct thread *thread = threads; thread; thread = thread->next) {
        if (thread == thread_current) continue;
        heap_cache_abandon(&thread->cache);
        forget_stack(thread);
        thread->tid = 0;
        thread->argument = NULL;
        add_spare(thread);
    }
    if (!thread_current) return;
    thread_current->is_spare = false;
    thread_current->state = THREAD_RUNNING;
    thread_current->tid = (int)SYSCALL(gettid);
    struct thread_stack *stack = table_find(&thread_stacks, thread_current->control);
    if (stack) stack->tid = thread_current->tid;
}
