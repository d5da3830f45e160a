#include "lifecycle/inheritance.h"

#include "heap/heap.h"
#include "heap/pages.h"
#include "libc/glibc.h"
#include "os/fault.h"
#include "process/process.h"
#include "roots/roots.h"
#include "safepoint/pause.h"

enum { QUICK_HEAP_BYTES = 64 << 20 };

static bool has_just_detached;

static void take_if_marked(const struct block *block, uint32_t word, void *marks) {
    if ((word & WORD_FORK_LEVEL) != heap_fork_level && marks_contain(marks, block->start))
        block_change_flags(block, heap_fork_level, WORD_FORK_LEVEL);
}

static void take_reachable(const struct world *world, long error, void *unused) {
    (void)unused;
    struct roots roots = {0};
    fault_guard_begin();
    bool marked = !error && world->complete && roots_capture(&roots, world) == 0 && roots_mark(&roots, 1);
    fault_guard_end();
    if (marked) heap_each_block(take_if_marked, (void *)marker_marks(roots.marker));
    roots_free(&roots);
}

void inheritance_take_over(const struct call_frame *frame) {
    if (!heap_fork_level || !process_may_pause()) return;
    pause_lock();
    pause_world((struct caller){.frame = frame}, STOP_LEAVING_CALLS, take_reachable, NULL);
    pause_unlock();
}

// A runtime with threads, such as Node.js, keeps most of what there is to scan outside the heap.
void inheritance_after_setsid(const struct call_frame *frame) {
    if (!process_is_ours() || !glibc_is_single_threaded() || heap_bytes_in_use > QUICK_HEAP_BYTES) return;
    inheritance_take_over(frame);
    has_just_detached = heap_fork_level != 0;
}

static long take_over_from_here(struct call_frame *frame, void *unused) {
    (void)unused;
    inheritance_take_over(frame);
    return 0;
}

void inheritance_after_fork(bool in_child) {
    if (!has_just_detached) return;
    has_just_detached = false;
    if (in_child && heap_bytes_in_use <= QUICK_HEAP_BYTES) frame_call(take_over_from_here, NULL);
}
