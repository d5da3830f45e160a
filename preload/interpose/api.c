// leaksweep.h, and LeakSanitizer's interface as other names for the same.

#include "annotate/scope.h"
#include "check/check.h"
#include "cycle/collector.h"
#include "cycle/statistics.h"
#include "heap/notes.h"
#include "lifecycle/ending.h"
#include "lifecycle/start.h"
#include "malloc/allocation.h"
#include "os/syscall.h"
#include "process/process.h"
#include "reclaim/finalizers.h"
#include "reclaim/sites.h"
#include "roots/declared.h"

#define LEAKSWEEP_API EXPORT
#include "include/leaksweep.h"

EXPORT void __lsan_disable(void);
EXPORT void __lsan_enable(void);
EXPORT void __lsan_ignore_object(const void *block);
EXPORT void __lsan_register_root_region(const void *start, size_t size);
EXPORT void __lsan_unregister_root_region(const void *start, size_t size);

// Defines a call that scans. Its frame goes to `body`, so that none of our own is taken for a root.
#define DEFINE_SCANNING_CALL(name, argument_count, body)                                                     \
    __attribute__((used)) static long enter_##name(struct call_frame *frame, void *unused) {                 \
        (void)unused;                                                                                        \
        library_start();                                                                                     \
        frame_clear_arguments(frame, argument_count);                                                        \
        return process_is_attached() ? (long)body(frame) : 0;                                                \
    }                                                                                                        \
    FRAME_ENTRY(name, enter_##name, process)

int leaksweep_active(void) {
    library_start();
    return process_is_attached() && !process_bypasses_malloc();
}

static size_t lost_so_far(const struct call_frame *frame) {
    bool any;
    size_t bytes = check_now(frame, false, &any);
    return bytes == CHECK_FAILED ? LEAKSWEEP_NOT_CHECKED : bytes + reclaim_stats.reclaimed.bytes;
}
DEFINE_SCANNING_CALL(leaksweep_check, 0, lost_so_far);

static bool is_anything_lost(const struct call_frame *frame) {
    bool any;
    return check_now(frame, false, &any) == CHECK_FAILED || any;
}
DEFINE_SCANNING_CALL(__lsan_do_recoverable_leak_check, 0, is_anything_lost);

// This is the last check, made early. Only with the exitcode option does a leak end the process.
static int check_early(const struct call_frame *frame) {
    int status = ending_now(frame, 0);
    if (status) SYSCALL(exit_group, status);
    return 0;
}
DEFINE_SCANNING_CALL(__lsan_do_leak_check, 0, check_early);

void leaksweep_scope_begin(void) {
    library_start();
    scope_begin();
}

static size_t end_scope(const struct call_frame *frame) {
    bool any;
    size_t bytes = scope_is_open() ? check_now(frame, true, &any) : CHECK_FAILED;
    scope_end();
    return bytes == CHECK_FAILED ? LEAKSWEEP_NOT_CHECKED : bytes;
}
DEFINE_SCANNING_CALL(leaksweep_scope_end, 0, end_scope);

static int save(const struct call_frame *frame) {
    const char *path = (const char *)frame->arguments[0];
    return path && check_save(frame, path) ? 0 : -1;
}
DEFINE_SCANNING_CALL(leaksweep_snapshot, 1, save);

static bool collect(const struct call_frame *frame) {
    return process_may_pause() && collector_collect((struct caller){.frame = frame}, false);
}
DEFINE_SCANNING_CALL(leaksweep_collect, 0, collect);

void leaksweep_disable(void) {
    collector_hold(false);
}

void leaksweep_enable(void) {
    collector_release();
}

// Applies `change` to the note of the block, as `note`.
#define CHANGE_NOTE(block, change)                                                                           \
    do {                                                                                                     \
        notes_lock();                                                                                        \
        struct note *note = note_for(block);                                                                 \
        if (note) {                                                                                          \
            (change);                                                                                        \
            note_tidy(note);                                                                                 \
        }                                                                                                    \
        notes_unlock();                                                                                      \
    } while (0)

void leaksweep_ignore(const void *block) {
    CHANGE_NOTE(block, note->ignored = true);
}

void __lsan_ignore_object(const void *block) {
    leaksweep_ignore(block);
}

void leaksweep_add_root(const void *block) {
    CHANGE_NOTE(block, note->root_count++);
}

void leaksweep_remove_root(const void *block) {
    CHANGE_NOTE(block, note->root_count -= note->root_count != 0);
}

void leaksweep_no_pointers(const void *block) {
    CHANGE_NOTE(block, note->pointer_free = true);
}

void leaksweep_add_range(const void *start, size_t size) {
    // Without the range, collecting could free what it holds.
    if (!declared_add_range((struct range){(uintptr_t)start, (uintptr_t)start + size})) collector_hold(false);
}

void leaksweep_remove_range(const void *start) {
    declared_remove_range((struct range){.start = (uintptr_t)start});
}

void __lsan_register_root_region(const void *start, size_t size) {
    leaksweep_add_range(start, size);
}

void __lsan_unregister_root_region(const void *start, size_t size) {
    declared_remove_range((struct range){(uintptr_t)start, (uintptr_t)start + size});
}

leaksweep_weak *leaksweep_weak_new(void *target) {
    return (leaksweep_weak *)weak_create(target);
}

void *leaksweep_weak_get(leaksweep_weak *weak) {
    return weak ? weak_read((struct weak *)weak) : NULL;
}

void leaksweep_weak_free(leaksweep_weak *weak) {
    if (weak) weak_destroy((struct weak *)weak);
}

int leaksweep_set_finalizer(void *block, leaksweep_finalizer *finalizer, void *data) {
    return finalizer_set(block, finalizer, data);
}

size_t leaksweep_run_finalizers(void) {
    return finalizers_run();
}

static void count_by_class(const struct block *block, uint32_t word, void *classes) {
    struct leaksweep_size_class *counts =
        (struct leaksweep_size_class *)classes + block->class_id % CLASS_SEGREGATED;
    counts->slot_bytes = size_classes[block->class_id].slot_bytes;
    counts->blocks++;
    counts->bytes += block_size(block, word);
}

void leaksweep_stats(struct leaksweep_statistics *stats) {
    _Static_assert(LEAKSWEEP_SIZE_CLASSES_MAX >= CLASS_SEGREGATED, "each class has a place");
    struct leaks_stats now = statistics_now();
    *stats = (struct leaksweep_statistics){.heap_in_use = now.heap_in_use,
                                           .heap_free = now.heap_free,
                                           .cycles = now.cycles,
                                           .mark_ns = now.mark_ns,
                                           .sweep_ns = now.sweep_ns,
                                           .longest_pause_ns = now.longest_pause_ns,
                                           .total_pause_ns = now.total_pause_ns,
                                           .reclaimed_blocks = now.reclaimed.blocks,
                                           .reclaimed_bytes = now.reclaimed.bytes,
                                           .spilled_bytes = now.spilled_bytes};
    heap_each_block(count_by_class, stats->size_classes);
    for (size_t i = 0; i < CLASS_SEGREGATED; i++) {
        struct leaksweep_size_class counts = stats->size_classes[i];
        stats->size_classes[i] = (struct leaksweep_size_class){0};
        if (counts.blocks) stats->size_classes[stats->size_class_count++] = counts;
    }
}

void leaksweep_no_alloc_begin(void) {
    allocation_change_depths(1, 0);
}

void leaksweep_no_alloc_end(void) {
    allocation_change_depths(-1, 0);
}

// Unlike leaksweep_disable(), this ignores what the thread allocates.
void __lsan_disable(void) {
    allocation_change_depths(0, 1);
}

void __lsan_enable(void) {
    allocation_change_depths(0, -1);
}
