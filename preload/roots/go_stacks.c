#include "roots/go_stacks.h"

#include "arch_go.h"
#include "os/fault.h"

// The start of Go's record of a goroutine, which its assembly and its C code rely on, and so keeps its
// layout.
struct goroutine {
    struct range stack;
    uintptr_t guard;
    uintptr_t c_guard; // all ones, but for a thread's own stack and its signal stack
    uintptr_t panic, deferred;
    const struct goroutine *const
        *thread; // whose record begins with the goroutine that has the thread's stack
    uintptr_t saved_sp;
};

struct search {
    const struct goroutine *running;
    struct range thread_stack;
    uintptr_t live_from;
    struct go_dead_frames dead;
};

// In C code the register holds anything, so each link is checked.
static void search_records(void *argument) {
    struct search *search = argument;
    const struct goroutine *running = search->running;
    const struct goroutine *own = *running->thread;
    if (own->thread != running->thread || !range_contains(running->stack, search->live_from)) return;
    uintptr_t thread_sp = own == running ? search->live_from : own->saved_sp;
    if (!range_contains(search->thread_stack, thread_sp)) return;
    // While a signal handler runs, the thread's stack may be in use below where it was left.
    if (own != running && running->c_guard != UINTPTR_MAX) return;
    search->dead.of_thread = (struct range){search->thread_stack.start, thread_sp};
    if (own != running) search->dead.of_goroutine = (struct range){running->stack.start, search->live_from};
}

struct go_dead_frames go_stacks_find_dead(struct caller caller, struct range thread_stack,
                                          uintptr_t live_from) {
    struct search search = {.thread_stack = thread_stack, .live_from = live_from};
    if (caller.context || caller.frame)
        search.running = (const struct goroutine *)go_running_goroutine(caller.context, caller.frame);
    if (search.running && (uintptr_t)search.running % sizeof(uintptr_t) == 0)
        fault_try(search_records, &search);
    return search.dead;
}
