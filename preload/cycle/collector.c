#include "cycle/collector.h"

#include "arch_call.h"
#include "base/notice.h"
#include "base/options.h"
#include "cycle/pacing.h"
#include "cycle/snapshot.h"
#include "heap/quarantine.h"
#include "libc/glibc.h"
#include "os/clock.h"
#include "os/invariant.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "reclaim/finalizers.h"
#include "reclaim/sites.h"
#include "reclaim/sweep.h"
#include <errno.h>

enum phase { IDLE, MARKING, SWEEPING, WRITING, COMMITTING };

enum {
    SNAPSHOT_FAILURES_MAX = 2, // in a row; then one cycle marks in place
    // Weak references go in the first cycle, the second suspects their targets, and the third frees them.
    CYCLES_TO_COLLECT = 3,
    RESERVE_BYTES = 4 << 20,
    SLOWDOWN_MAX = 16,
};
#define POLL_INTERVAL (MILLISECOND / 4)

_Atomic size_t collector_wake_at = SIZE_MAX;

// A thread that allocates is slowed from the first of these sizes, and waits from the second.
static _Atomic size_t slow_at = SIZE_MAX, wait_at = SIZE_MAX;
static _Atomic unsigned holds;

// Under the pause lock.
static struct {
    enum phase phase;
    struct helper helper;
    struct sweep sweep;
    struct spill spill;
    size_t heap_bytes; // when it began
    size_t returned_bytes;
    bool on_demand, in_place;
} cycle;
static size_t step, next_at, headroom;
static uint64_t not_before;
static unsigned snapshot_failures;
static bool found_anything;
// Address space that is given up for a cycle, or for the last check, when none is left.
static void *reserve;

static void read_headroom(void *unused) {
    (void)unused;
    headroom = pacing_headroom();
}

// What a sweep has freed still takes address space, until the heap gives it up.
static void keep_reserve(void) {
    size_t bytes = RESERVE_BYTES + page_map.bytes / 32;
    void *resized = memory_resize(reserve, bytes);
    if (!resized) {
        pages_become_frugal();
        resized = memory_resize(reserve, bytes);
    }
    if (resized) reserve = resized;
}

static void become_idle(struct pacing_input input) {
    memory_unmap(cycle.sweep.findings);
    spill_free(&cycle.spill);
    cycle = (__typeof__(cycle)){0};
    pause_with_descriptors(read_headroom, NULL);
    input.headroom = headroom;
    step = pacing_step(&input);
    // However late this cycle ended, the program gets time to show that it still uses a suspect.
    next_at = MAX(input.retained_bytes + step, heap_bytes_in_use + step / 4);
    not_before = clock_now() + options.cycle_every_ms * MILLISECOND;
    keep_reserve();
    slow_at = next_at + step / 2;
    wait_at = next_at + step;
    collector_wake_at = options.cycle_every_ms ? 0 : next_at;
}

static void finish_cycle(void) {
    const struct findings *findings = cycle.sweep.findings;
    found_anything = cycle.sweep.new_suspects || spill_is_waiting() || (findings && findings->note_count);
    become_idle((struct pacing_input){.retained_bytes =
                                          cycle.heap_bytes - MIN(cycle.heap_bytes, cycle.returned_bytes),
                                      .root_bytes = findings ? findings->root_bytes : 0,
                                      .unreachable_bytes = cycle.sweep.unreachable_bytes});
}

// A gap may pass by itself, as when a signal is on its way, so only one that lasts is worth a line.
static void explain_gaps(uint32_t gaps) {
    static uint32_t last, explained;
    uint32_t lasting = cycle.on_demand ? gaps : gaps & last;
    const char *why = "some memory that may hold pointers cannot be read";
    if (lasting & LEAKS_GAP_DESCRIPTORS) why = "epoll sets, timers or pipes cannot be read";
    if (lasting & LEAKS_GAP_SIGNALS) why = "a queued signal may hold a pointer";
    if (lasting & LEAKS_GAP_THREAD) why = "a thread does not stop";
    if (lasting & LEAKS_GAP_KERNEL_QUEUE) why = "io_uring or AIO may hold pointers that no scan can read";
    if (lasting & ~explained) notice_print("nothing is reclaimed for now", why);
    explained |= lasting;
    last = gaps;
}

// Where no call can be repaired, a stop would end other threads' calls with EINTR.
static void pause_if_harmless(struct caller caller, pause_work *work) {
    static bool explained;
    if (glibc_is_single_threaded() || SYSCALL(getpid) < 0 || !calls_are_rewritten()) {
        pause_world(caller, STOP_LEAVING_CALLS, work, NULL);
        return;
    }
    if (!explained) notice_print("nothing is reclaimed", "this kernel cannot pause threads without harm");
    explained = true;
    work(NULL, -ENOTSUP, NULL);
}

static void mark_in_snapshot(struct roots *roots, void *findings) {
    findings_fill(findings, roots, MAX(helper_core_count() - 1, 1));
}

static void mark(const struct world *world, long error, void *unused) {
    (void)unused;
    cycle.heap_bytes = heap_bytes_in_use;
    cycle.sweep.exempt_site_count = exempt_site_count;
    struct roots roots = {0};
    if (error || !world->complete) {
        if (error != -ENOTSUP) explain_gaps(error ? LEAKS_GAP_MEMORY : LEAKS_GAP_THREAD);
        return;
    }
    if (snapshot_capture_roots(&roots, world) != 0) roots.gaps |= LEAKS_GAP_MEMORY;
    struct findings *findings = cycle.sweep.findings = roots.gaps ? NULL : findings_create();
    // Each page that the program writes during a snapshot is copied.
    cycle.in_place |= snapshot_failures >= SNAPSHOT_FAILURES_MAX || headroom < cycle.heap_bytes / 2;
    if (findings && (cycle.in_place || !snapshot_start(&cycle.helper, &roots, mark_in_snapshot, findings))) {
        cycle.in_place = true;
        findings_fill(findings, &roots, helper_core_count());
        if (findings->complete) finalizers_apply(findings);
    }
    explain_gaps(roots.gaps);
    roots_free(&roots);
}

static void begin_cycle(struct caller caller, bool on_demand) {
    INVARIANT(cycle.phase == IDLE && !cycle.helper.id);
    quarantine_end();
    cycle.phase = MARKING;
    cycle.in_place = cycle.on_demand = on_demand;
    cycle.sweep.spill = options.reclaim == LEAKS_RECLAIM_SPILL ? &cycle.spill : NULL;
    pause_if_harmless(caller, mark);
    // One large block may have passed both.
    slow_at = MAX(slow_at, cycle.heap_bytes + step / 4);
    wait_at = MAX(wait_at, cycle.heap_bytes + step / 2);
    collector_wake_at = 0;
}

static void end_marking(void) {
    const struct findings *findings = cycle.sweep.findings;
    if (findings) snapshot_failures = findings->complete || cycle.in_place ? 0 : snapshot_failures + 1;
    if (!findings || !findings->complete) {
        bool try_again = findings && !cycle.in_place;
        finish_cycle();
        if (try_again) collector_wake_at = next_at = 0;
        return;
    }
    if (!cycle.in_place) finalizers_apply(findings);
    blacklist_adopt(&findings->blacklist);
    reclaim_stats.cycles++;
    reclaim_stats.mark_ns += findings->mark_ns;
    cycle.phase = SWEEPING;
}

// The limits are sizes of the heap, so memory that a sweep frees would let the program allocate that much
// more before the cycle ends. They come down by as much.
static void count_returned(size_t bytes) {
    cycle.returned_bytes += bytes;
    slow_at -= MIN(slow_at, bytes);
    wait_at -= MIN(wait_at, bytes);
}

static void start_writer(const struct world *world, long error, void *unused) {
    (void)unused;
    if (!error && world->complete)
        helper_start(&cycle.helper, HELPER_PROCESS_NO_FILES, spill_write, &cycle.spill);
}

static void sweep_some(struct caller caller) {
    uint64_t began = clock_now();
    size_t freed_before = cycle.sweep.freed_bytes;
    bool more = sweep_step(&cycle.sweep);
    count_returned(cycle.sweep.freed_bytes - freed_before);
    reclaim_stats.sweep_ns += clock_now() - began;
    if (more) return;
    if (spill_prepare(&cycle.spill)) {
        pause_if_harmless(caller, start_writer);
        if (!cycle.helper.id) pause_with_descriptors(spill_write, &cycle.spill);
        cycle.phase = WRITING;
    } else {
        finish_cycle();
    }
}

static void commit(const struct world *world, long error, void *unused) {
    (void)unused;
    size_t before = heap_bytes_in_use;
    spill_commit(&cycle.spill, error ? NULL : world);
    count_returned(before - MIN(before, heap_bytes_in_use));
}

static void commit_some(struct caller caller) {
    cycle.phase = COMMITTING;
    if (!spill_next_slice(&cycle.spill)) {
        finish_cycle();
        return;
    }
    pause_if_harmless(caller, commit);
    spill_evict(&cycle.spill);
}

struct step {
    struct caller caller;
    bool taken;
};

static void advance_on_side_stack(void *argument) {
    struct step *next = argument;
    next->taken = snapshot_poll(&cycle.helper) != SNAPSHOT_AT_WORK;
    if (!next->taken) return;
    if (cycle.phase == MARKING)
        end_marking();
    else if (cycle.phase == SWEEPING)
        sweep_some(next->caller);
    else
        commit_some(next->caller);
}

// False if it is a helper's turn.
static bool advance(struct caller caller) {
    struct step next = {.caller = caller};
    pause_on_side_stack(advance_on_side_stack, &next);
    return next.taken;
}

static bool take_step(struct caller caller) {
    if (cycle.phase == IDLE) {
        if (heap_bytes_in_use >= next_at || (options.cycle_every_ms && clock_now() >= not_before))
            begin_cycle(caller, false);
        return true;
    }
    // Steps take at most half of the time, so that no single request meets them all.
    uint64_t began = clock_now();
    if (began < not_before && heap_bytes_in_use < slow_at) return false;
    bool advanced = advance(caller);
    uint64_t now = clock_now();
    if (cycle.phase != IDLE) not_before = now + (advanced ? now - began : POLL_INTERVAL);
    return advanced;
}

// The nearer the heap is to where threads wait, the longer the delay, so that they seldom get there.
static void slow_down(void) {
    size_t in_use = heap_bytes_in_use;
    size_t from = slow_at;
    size_t to = wait_at;
    if (in_use < from) return;
    clock_sleep(POLL_INTERVAL * (in_use < to ? MIN((to - from) / (to - in_use), SLOWDOWN_MAX) : 1));
}

void collector_heartbeat(struct caller caller) {
    do {
        if (holds || lock_any_held()) return;
        bool advanced = false;
        if (pause_try_lock()) {
            advanced = holds || take_step(caller);
            pause_unlock();
        }
        if (!advanced) slow_down();
    } while (heap_bytes_in_use >= wait_at);
}

static void run_to_end(struct caller caller) {
    while (cycle.phase != IDLE)
        if (!advance(caller)) helper_await(&cycle.helper);
}

void collector_spend_reserve(void) {
    memory_unmap(reserve);
    reserve = NULL;
}

bool collector_collect_paused(struct caller caller, bool out_of_memory) {
    if (!options.reclaim || holds) return false;
    run_to_end(caller);
    for (int count = 0; count < CYCLES_TO_COLLECT && (!count || found_anything); count++) {
        if (out_of_memory) collector_spend_reserve();
        begin_cycle(caller, true);
        run_to_end(caller);
    }
    return true;
}

bool collector_collect(struct caller caller, bool out_of_memory) {
    pause_lock();
    bool collected = collector_collect_paused(caller, out_of_memory);
    pause_unlock();
    return collected;
}

void collector_start(void) {
    if (!options.reclaim) return;
    if (options.reclaim == LEAKS_RECLAIM_SPILL) reclaim_sites_track_leaks();
    pause_lock();
    become_idle((struct pacing_input){0});
    pause_unlock();
}

void collector_cancel(void) {
    if (cycle.phase == IDLE) return;
    helper_kill(&cycle.helper);
    finish_cycle();
}

void collector_hold(bool cancel) {
    pause_lock();
    holds++;
    if (cancel) collector_cancel();
    pause_unlock();
}

void collector_release(void) {
    pause_lock();
    if (holds) holds--;
    pause_unlock();
}

void collector_forget(void) {
    if (!options.reclaim) return;
    helper_forget(&cycle.helper);
    reclaim_stats = (struct leaks_stats){0};
    if (lock_any_held()) return;
    pause_lock();
    collector_cancel();
    pause_unlock();
}
