#include "roots/thread_roots.h"

#include "arch_glibc.h"
#include "libc/glibc.h"
#include "mark/scan.h"
#include "os/fault.h"
#include "process/process.h"
#include "roots/go_stacks.h"

#include <sys/mman.h>

// The first two only serve to name a root. Thread keys lie in glibc's record, on the other side from static
// TLS.
enum { TLS_BYTES_USUAL = 16 << 10, RECORD_BYTES_USUAL = 2 << 10, START_FRAME_BYTES = 64 };

struct holder {
    struct root_words *words;
    uint64_t tid;
};

static void add_held_range(struct range range, void *argument) {
    const struct holder *holder = argument;
    root_words_add_range(holder->words, range, LEAKS_ROOT_STACK, holder->tid);
}

// Its sp is 0 if the thread did not stop.
static struct stack_origin origin_of(struct caller caller) {
    if (caller.context) return context_origin(caller.context);
    return caller.frame ? frame_origin(caller.frame) : (struct stack_origin){0};
}

// The lowest address that the thread can still use.
static uintptr_t live_from(uintptr_t sp, bool interrupted) {
    return interrupted ? sp - RED_ZONE_BYTES : (uintptr_t)frame_below(sp);
}

// A record is in the library's memory, which is no root. But a handler may be running on its signal stack.
static void add_signal_state(struct holder *holder, const struct stopped_thread *thread) {
    const struct thread *record = thread->record;
    struct range stack = signal_stack_range(&record->signal_stack);
    uintptr_t sp = origin_of(thread->caller).sp;
    if (range_contains(stack, sp))
        add_held_range(range_clip((struct range){live_from(sp, thread->caller.context), stack.end}, stack),
                       holder);
    root_words_add(holder->words, (uintptr_t)record->signal_stack.program.ss_sp, LEAKS_ROOT_KERNEL, 0);
    for (unsigned i = 0; i < record->deferred.count; i++)
        root_words_add(holder->words, (uintptr_t)record->deferred.infos[i].si_ptr, LEAKS_ROOT_KERNEL, 0);
}

static void add_registers(struct root_words *words, const struct stopped_thread *thread) {
    struct holder holder = {words, thread->tid};
    if (thread->caller.context) {
        context_each_register_range(thread->caller.context, add_held_range, &holder);
    } else if (thread->caller.frame) {
        // The registers are on the stack, which may itself be a block.
        root_words_add(words, (uintptr_t)thread->caller.frame, LEAKS_ROOT_STACK, thread->tid);
    } else {
        for (int i = 0; i < ARGUMENT_REGISTERS; i++)
            root_words_add(words, (uintptr_t)thread->call.arguments[i], LEAKS_ROOT_STACK, thread->tid);
        root_words_add(words, thread->call.sp, LEAKS_ROOT_STACK, thread->tid);
    }
    root_words_add(words, thread->control, LEAKS_ROOT_TLS, thread->tid);
    if (thread->record) add_signal_state(&holder, thread);
}

// Empty if the bounds are not known.
static struct range bounds_of(const struct thread_stack *stack, const struct mappings *mappings) {
    const struct mapping *mapping = mappings_find(mappings, stack->range.end - 1);
    if (!mapping || !(mapping->protection & PROT_READ)) return (struct range){0};
    bool is_main = stack->range.end != stack->control;
    const struct mapping *below = mappings_find(mappings, mapping->range.start - 1);
    // From 2.42 on, guard pages may lie inside a mapping, which can then have several stacks.
    bool guarded = below && !below->protection && !glibc_is_at_least("2.42");
    return stack->range.start || is_main || guarded ? range_clip(stack->range, mapping->range)
                                                    : (struct range){0};
}

static struct live_stack describe(const struct stopped_thread *thread, const struct mappings *mappings) {
    struct live_stack live = {.tid = (uint32_t)thread->tid, .control = thread->control};
    const struct thread_stack *stack = table_find(&thread_stacks, thread->control);
    if (!stack || (uint64_t)stack->tid != thread->tid) return live;
    live.range = bounds_of(stack, mappings);
    live.entry_sp = stack->entry_sp ? stack->entry_sp : live.range.end - START_FRAME_BYTES;
    live.origin = origin_of(thread->caller);
    live.interrupted = thread->caller.context != NULL;
    live.link = live.interrupted ? context_link(thread->caller.context) : 0;
    return live;
}

struct control_check {
    uintptr_t control;
    bool is_valid;
};

static void check_control(void *argument) {
    struct control_check *check = argument;
    check->is_valid = thread_control_is_intact(check->control);
}

// The stack may have been unmapped since, and the addresses given to something else: even to a buffer of
// ours that is gone again by now.
static bool still_has_control_block(const struct thread_stack *stack, const struct mappings *mappings) {
    const struct mapping *mapping = mappings_find(mappings, stack->control);
    if (!mapping || mapping->kind != MAPPING_ANONYMOUS || mapping->details & DETAIL_WATCHED) return false;
    struct control_check check = {.control = stack->control};
    return fault_try(check_control, &check) && check.is_valid;
}

static bool add_ended_thread(struct thread_roots *roots, struct root_words *words,
                             const struct thread_stack *stack, const struct mappings *mappings) {
    if (!still_has_control_block(stack, mappings)) return true;
    root_words_add(words, (uintptr_t)stack->result, LEAKS_ROOT_TLS, (uint64_t)stack->tid);
    struct range dead = bounds_of(stack, mappings);
    if (stack->owned_by_libc) {
        // The record takes less than a page, and the size of TLS has its alignment to spare.
        size_t above = TLS_LIES_ABOVE ? glibc_bytes_above_thread_pointer() : 0;
        dead.end = MAX(ROUND_UP(stack->control + 1, PAGE_BYTES),
                       ROUND_DOWN(stack->control + above + PAGE_BYTES_MIN / 2, PAGE_BYTES));
        if (!VECTOR_PUSH(&roots->dead_tables, ((const struct thread_control *)stack->control)->dtv))
            return false;
    } else if (stack->range.start) {
        return true; // the program's own memory, which it may use for anything now
    } else if (stack->entry_sp) {
        dead.end = stack->entry_sp; // above lie the arguments and the environment
    }
    return !dead.start || VECTOR_PUSH(&roots->dead, dead);
}

static bool add_go_frames(struct thread_roots *roots, const struct live_stack *stack, struct caller caller) {
    struct go_dead_frames dead =
        go_stacks_find_dead(caller, stack->range, live_from(stack->origin.sp, stack->interrupted));
    return VECTOR_PUSH(&roots->dead, dead.of_thread) && VECTOR_PUSH(&roots->dead, dead.of_goroutine);
}

bool thread_roots_capture(struct thread_roots *roots, struct root_words *words, const struct world *world,
                          const struct mappings *mappings) {
    struct table live_controls = TABLE_OF(uint64_t);
    bool complete = true;
    bool all_known = true;
    VECTOR_EACH (thread, &world->threads) {
        if (thread->progress == STOP_GONE) continue;
        add_registers(words, thread);
        all_known &= thread->control != 0;
        struct live_stack stack = describe(thread, mappings);
        complete &= VECTOR_PUSH(&roots->stacks, stack);
        if (process.is_go) complete &= add_go_frames(roots, &stack, thread->caller);
        if (thread->control && thread_stacks.count > 1)
            complete &= table_insert(&live_controls, thread->control) != NULL;
    }
    TABLE_EACH (const struct thread_stack, stack, &thread_stacks) {
        const struct stopped_thread *owner = world_find(world, (uint64_t)stack->tid);
        if (complete && all_known && (!owner || owner->progress == STOP_GONE) &&
            !table_find(&live_controls, stack->control))
            complete = add_ended_thread(roots, words, stack, mappings);
        else
            root_words_add(words, (uintptr_t)stack->result, LEAKS_ROOT_TLS, (uint64_t)stack->tid);
    }
    for (const struct thread *record = threads; record; record = record->next)
        root_words_add(words, (uintptr_t)record->argument, LEAKS_ROOT_STACK, (uint64_t)record->tid);
    table_free(&live_controls);
    return complete;
}

// A coroutine's or a signal handler's stack may be an array on the thread's own, with suspended frames
// below it. So the stack pointer is believed only if unwinding leads from there past the thread's start.
bool thread_roots_trim(struct thread_roots *roots) {
    VECTOR_EACH (stack, &roots->stacks) {
        uintptr_t sp = stack->origin.sp;
        if (!range_contains(stack->range, sp)) continue;
        if (sp < stack->entry_sp && stack_outermost(stack->origin, stack->interrupted, stack->link,
                                                    stack->range.end) <= stack->entry_sp)
            continue;

        if (!VECTOR_PUSH(&roots->dead, (struct range){stack->range.start, live_from(sp, stack->interrupted)}))
            return false;
    }
    return true;
}

bool thread_roots_locate(const struct thread_roots *roots, uintptr_t address, struct leaks_root *root) {
    VECTOR_EACH (stack, &roots->stacks) {
        struct range tls = {stack->control - (TLS_LIES_ABOVE ? RECORD_BYTES_USUAL : TLS_BYTES_USUAL),
                            stack->control + (TLS_LIES_ABOVE ? TLS_BYTES_USUAL : 2 * RECORD_BYTES_USUAL)};
        bool in_frames = stack->range.start && address >= stack->range.start && address < stack->entry_sp;
        if (!in_frames && !range_contains(tls, address) && !range_contains(stack->range, address)) continue;
        root->kind = !in_frames && range_contains(tls, address) ? LEAKS_ROOT_TLS : LEAKS_ROOT_STACK;
        root->place = stack->tid;
        return true;
    }
    return false;
}

ALWAYS_INLINE void erase(uintptr_t place, void *unused) {
    (void)unused;
    if (heap_contains(scan_word_at(place))) memset((void *)place, 0, POINTER_BYTES);
}

void thread_roots_erase_dead_frames(struct range stack) {
    uintptr_t end = stack_pointer() - RED_ZONE_BYTES;
    if (!range_contains(stack, end)) return;
    struct scan_filter filter = scan_filter_now();
    for (uintptr_t start; end > stack.start && memory_is_readable(end - 1); end = start) {
        start = MAX(ROUND_DOWN(end - 1, PAGE_BYTES), stack.start);
        scan_readable(&filter, (struct range){start, end}, erase, NULL);
    }
}

void thread_roots_free(struct thread_roots *roots) {
    VECTOR_FREE(&roots->stacks);
    VECTOR_FREE(&roots->dead);
    VECTOR_FREE(&roots->dead_tables);
}
