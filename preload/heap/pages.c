#include "heap/pages.h"

#include "heap/units.h"
#include "os/lock.h"
#include "os/syscall.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define UNITS_IN(bytes) ((size_t)(bytes) >> UNIT_SHIFT)
#define SPAN_UNITS_MAX (1UL << (32 - ENTRY_CLASS_BITS))

enum {
    GROWTH_MIN = UNITS_IN(HUGE_PAGE_BYTES),
    GROWTH_MAX = UNITS_IN(64 << 20),
    HUGE_PAGES_FROM = UNITS_IN(2 << 20),
    UNMAP_FROM = UNITS_IN(16 << 20), // such a free run gives its address space back too
    DIRTY_ALLOWANCE_MIN = UNITS_IN(4 << 20),
    DIRTY_ALLOWANCE_MAX = UNITS_IN(64 << 20),
    PEAK_SLACK = UNITS_IN(1 << 20),
    SEARCH_HINTS = 33,
    FILE_HOLES_MAX = 2048,
};

static struct pool {
    size_t units;
    // No free run of this many units starts before the hint. Longer runs use the last one.
    size_t hints[SEARCH_HINTS];
} pools[UNIT_POOLS];

_Alignas(64) _Atomic size_t heap_bytes_in_use;
_Alignas(64) bool any_sealed;

static struct lock lock;

static size_t span_units, dirty_units, peak_units;
// How much free memory stays resident. It rises when memory that was given back is soon needed again.
static size_t dirty_allowance = DIRTY_ALLOWANCE_MIN;
static size_t purged_units;
// The process has met a limit on address space or locked memory, or is likely to.
static bool frugal;

static enum unit_flag pool_of(unsigned class_id, bool dense) {
    if (class_id >= CLASS_SEGREGATED) return UNIT_FREE_SEGREGATED;
    return dense ? UNIT_FREE_DENSE : UNIT_FREE_SPARSE;
}

static void add_free(enum unit_flag pool, size_t first, size_t count) {
    units_set(pool, first, count, true);
    size_t run = units_find_last(pool, first - MIN(first, SEARCH_HINTS), first, false);
    for (size_t i = 1; i < SEARCH_HINTS; i++) pools[pool].hints[i] = MIN(pools[pool].hints[i], run);
}

// The lowest run that fits, or units_count().
static size_t find_run(enum unit_flag pool, size_t count) {
    size_t end = units_count();
    size_t *hint = &pools[pool].hints[MIN(count, SEARCH_HINTS - 1)];
    size_t first = units_find(pool, *hint, end, true);
    while (first + count <= end) {
        size_t taken = units_find(pool, first, first + count, false);
        if (taken == first + count) break;
        first = units_find(pool, taken, end, true);
    }
    if (count < SEARCH_HINTS) *hint = first;
    return first + count <= end ? first : end;
}

// A system may give huge pages to all memory that does not refuse them.
static void advise_page_size(enum unit_flag pool, size_t first, size_t count) {
    bool huge = pool == UNIT_FREE_DENSE && pools[pool].units > HUGE_PAGES_FROM;
    SYSCALL(madvise, unit_address(first), count << UNIT_SHIFT, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

static bool grow(enum unit_flag pool, size_t needed) {
    size_t step = MIN(MAX(pools[pool].units / 4, GROWTH_MIN), GROWTH_MAX);
    size_t count = frugal ? needed : ROUND_UP(MAX(needed, step), GROWTH_MIN);
    if (!units_grow(count)) {
        // A request that was too large by itself says nothing about the limit.
        if (count == needed || !units_grow(count = needed)) return false;
        frugal = true;
    }
    pools[pool].units += count;
    units_set(UNIT_DENSE, units_count() - count, count, pool == UNIT_FREE_DENSE);
    advise_page_size(pool, units_count() - count, count);
    add_free(pool, units_count() - count, count);
    return true;
}

// Returns 0 or -errno. Units at which the program has mapped something since are given up.
static long map_again(enum unit_flag pool, size_t first, size_t end) {
    while ((first = units_find(UNIT_UNMAPPED, first, end, true)) < end) {
        // Small spans would otherwise take a system call each.
        size_t limit = frugal ? end : MIN(ROUND_UP(end, GROWTH_MIN), units_count());
        size_t count = units_find(UNIT_UNMAPPED, first, units_find(pool, first, limit, false), false) - first;
        long result = units_map(first, count, false);
        if (result == -EEXIST) units_set(pool, first, count, false);
        frugal |= result != 0 && result != -EEXIST && count <= GROWTH_MIN;
        if (result != 0) return result;
        units_set(UNIT_UNMAPPED, first, count, false);
        advise_page_size(pool, first, count);
    }
    return 0;
}

// Gives the memory of dirty units back, highest first, until `kept` are left.
static void purge(size_t kept) {
    for (size_t end = units_count(); dirty_units > kept;) {
        end = units_find_last(UNIT_DIRTY, 0, end, true);
        size_t first = units_find_last(UNIT_DIRTY, 0, end, false);
        if (end - first >= UNMAP_FROM &&
            SYSCALL(munmap, unit_address(first), (end - first) << UNIT_SHIFT) == 0)
            units_set(UNIT_UNMAPPED, first, end - first, true);
        else if (SYSCALL(madvise, unit_address(first), (end - first) << UNIT_SHIFT, MADV_DONTNEED) != 0)
            return; // locked in memory
        dirty_units -= units_set(UNIT_DIRTY, first, end - first, false);
        purged_units = MIN(purged_units + end - first, DIRTY_ALLOWANCE_MAX);
    }
}

// Returns the bytes up to the end of the last dirty unit.
static size_t claim(enum unit_flag pool, size_t first, size_t count) {
    size_t dirty_end = units_find_last(UNIT_DIRTY, first, first + count, true);
    size_t were_dirty = units_set(UNIT_DIRTY, first, count, false);
    size_t needed_again = MIN(count - were_dirty, purged_units);
    units_set(pool, first, count, false);
    dirty_units -= were_dirty;
    span_units += count;
    purged_units -= needed_again;
    dirty_allowance = MIN(dirty_allowance + needed_again, DIRTY_ALLOWANCE_MAX);
    // Memory that lies idle where it does not fit is not to raise the peak.
    peak_units = MAX(peak_units, span_units);
    size_t slack = PEAK_SLACK + peak_units / 16;
    if (span_units + dirty_units > peak_units + slack) purge(peak_units + slack / 2 - span_units);
    return (dirty_end - first) << UNIT_SHIFT;
}

static void enter(const struct span *span, unsigned class_id, size_t from) {
    if (size_class_is_large(class_id)) heap_bytes_in_use += (span->units - from) << UNIT_SHIFT;
    uint32_t *entries = page_map.entries + unit_at((uintptr_t)span);
    for (size_t i = from; i < span->units; i++) entries[i] = (uint32_t)(i << ENTRY_CLASS_BITS | class_id);
}

// Under a limit on address space, one pool's free units may be what another lacks.
static void unmap_free_units(void) {
    size_t end = units_count();
    for (enum unit_flag pool = 0; pool < UNIT_POOLS; pool++) {
        for (size_t first = 0, past; (first = units_find(pool, first, end, true)) < end; first = past) {
            past = units_find(pool, first, end, false);
            first = units_find(UNIT_UNMAPPED, first, past, false);
            past = units_find(UNIT_UNMAPPED, first, past, true);
            if (past == first || SYSCALL(munmap, unit_address(first), (past - first) << UNIT_SHIFT)) continue;
            units_set(UNIT_UNMAPPED, first, past - first, true);
            dirty_units -= units_set(UNIT_DIRTY, first, past - first, false);
        }
    }
}

static bool find_mapped_run(enum unit_flag pool, size_t count, size_t *first) {
    for (;;) {
        *first = find_run(pool, count);
        if (*first == units_count()) {
            if (!grow(pool, count)) return false;
            continue;
        }
        long result = map_again(pool, *first, *first + count);
        if (result != -EEXIST) return result == 0;
    }
}

struct span *pages_take(unsigned class_id, size_t units, bool dense, size_t *dirty_bytes) {
    if (units >= SPAN_UNITS_MAX) return NULL;
    enum unit_flag pool = pool_of(class_id, dense);
    struct span *span = NULL;
    size_t first;
    lock_acquire(&lock, RANK_PAGES);
    bool found = find_mapped_run(pool, units, &first);
    if (!found) {
        unmap_free_units();
        found = find_mapped_run(pool, units, &first);
    }
    if (found) {
        span = (struct span *)unit_address(first);
        *dirty_bytes = claim(pool, first, units);
        if (*dirty_bytes) memset(span, 0, MAX(size_classes[class_id].slots_offset, sizeof *span));
        span->units = (uint32_t)units;
        enter(span, class_id, 0);
    }
    lock_release(&lock, RANK_PAGES);
    return span;
}

// Each hole in a spill file's mapping costs two of the mappings that a process may have. Past a budget, the
// memory is given back but its addresses are not used again.
static bool map_afresh(enum unit_flag pool, size_t first, size_t count) {
    static size_t holes;
    bool file_backed = units_find(UNIT_FILE_BACKED, first, first + count, true) < first + count;
    if ((file_backed && ++holes > FILE_HOLES_MAX) || units_map(first, count, true) != 0) {
        SYSCALL(madvise, unit_address(first), count << UNIT_SHIFT, MADV_DONTNEED);
        return false;
    }
    advise_page_size(pool, first, count);
    units_set(UNIT_ALTERED, first, count, false);
    units_set(UNIT_CUSTOMIZED, first, count, false);
    units_set(UNIT_FILE_BACKED, first, count, false);
    return true;
}

static void give_back(unsigned class_id, size_t first, size_t count) {
    enum unit_flag pool = pool_of(class_id, units_has(UNIT_DENSE, first));
    memset(page_map.entries + first, 0, count * sizeof *page_map.entries);
    size_t in_memory = count - units_set(UNIT_SPILLED, first, count, false);
    span_units -= in_memory;
    if (size_class_is_large(class_id)) heap_bytes_in_use -= in_memory << UNIT_SHIFT;
    units_set(UNIT_WRITTEN_OFF, first, count, false);
    units_set(UNIT_SEALED, first, count, false);
    if (units_find(UNIT_ALTERED, first, first + count, true) == first + count)
        dirty_units += units_set(UNIT_DIRTY, first, count, true);
    else if (!map_afresh(pool, first, count))
        return;
    add_free(pool, first, count);
    size_t allowed = dirty_allowance + span_units / 8;
    if (dirty_units > allowed) purge(allowed / 2);
}

void pages_release(struct span *span, unsigned class_id) {
    lock_acquire(&lock, RANK_PAGES);
    give_back(class_id, unit_at((uintptr_t)span), span->units);
    lock_release(&lock, RANK_PAGES);
}

bool pages_extend(struct span *span, unsigned class_id, size_t units, size_t *dirty_bytes) {
    if (units >= SPAN_UNITS_MAX) return false;
    enum unit_flag pool = pool_of(class_id, false);
    size_t old_units = span->units;
    size_t first = unit_at((uintptr_t)span) + old_units;
    size_t end = first + units - old_units;
    lock_acquire(&lock, RANK_PAGES);
    size_t free_end = units_find(pool, first, MIN(end, units_count()), false);
    if (free_end < end && free_end == units_count() && grow(pool, end - free_end))
        free_end = units_find(pool, first, end, false);
    bool extended = free_end == end && !pages_is_sealed(span) && map_again(pool, first, end) == 0;
    if (extended) {
        *dirty_bytes = claim(pool, first, end - first);
        span->units = (uint32_t)units;
        enter(span, class_id, old_units);
    }
    lock_release(&lock, RANK_PAGES);
    return extended;
}

void pages_shorten(struct span *span, unsigned class_id, size_t units) {
    lock_acquire(&lock, RANK_PAGES);
    size_t surplus = span->units - units;
    span->units = (uint32_t)units;
    give_back(class_id, unit_at((uintptr_t)span) + units, surplus);
    lock_release(&lock, RANK_PAGES);
}

static size_t units_past(struct range range) {
    return MIN(unit_at(range.end - 1) + 1, units_count());
}

static void flag_range(enum unit_flag flag, struct range range, bool value) {
    units_set(flag, unit_at(range.start), units_past(range) - unit_at(range.start), value);
}

static bool is_any_flagged(enum unit_flag flag, struct range range) {
    return units_find(flag, unit_at(range.start), units_past(range), true) < units_past(range);
}

bool pages_move(struct range from, uintptr_t to) {
    size_t bytes = from.end - from.start;
    lock_acquire(&lock, RANK_PAGES);
    bool moved = !pages_any_file_backed(from) && !pages_any_customized(from) &&
                 !syscall_failed(SYSCALL(mremap, from.start, bytes, bytes,
                                         MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to));
    // The kernel may have unmapped the target before it gave up.
    if (!moved)
        SYSCALL(mmap, to, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                -1);
    // The moved pages are a mapping of their own, which is not to outlive the block.
    if (moved) flag_range(UNIT_ALTERED, (struct range){to, to + bytes}, true);
    lock_release(&lock, RANK_PAGES);
    return moved;
}

void pages_note_customized(struct range range) {
    lock_acquire(&lock, RANK_PAGES);
    flag_range(UNIT_ALTERED, range, true);
    flag_range(UNIT_CUSTOMIZED, range, true);
    lock_release(&lock, RANK_PAGES);
}

bool pages_any_customized(struct range range) {
    return is_any_flagged(UNIT_CUSTOMIZED, range);
}

bool pages_is_all_customized(struct range range) {
    return units_find(UNIT_CUSTOMIZED, unit_at(range.start), units_past(range), false) == units_past(range);
}

void pages_become_frugal(void) {
    lock_acquire(&lock, RANK_PAGES);
    frugal = true;
    unmap_free_units();
    lock_release(&lock, RANK_PAGES);
}

bool pages_trim(void) {
    lock_acquire(&lock, RANK_PAGES);
    bool any = dirty_units != 0;
    purge(0);
    purged_units = 0;
    dirty_allowance = DIRTY_ALLOWANCE_MIN;
    lock_release(&lock, RANK_PAGES);
    return any;
}

size_t pages_in_spans(void) {
    return span_units << UNIT_SHIFT;
}

size_t pages_dirty(void) {
    return dirty_units << UNIT_SHIFT;
}

void pages_lock(void) {
    lock_acquire(&lock, RANK_PAGES);
}

void pages_unlock(void) {
    lock_release(&lock, RANK_PAGES);
}

bool pages_next_span(struct span_walk *walk) {
    enum unit_flag skipped = walk->filter == SPANS_IN_MEMORY ? UNIT_SPILLED : UNIT_WRITTEN_OFF;
    for (size_t end = units_count(); walk->unit < end; walk->unit++) {
        if (walk->filter != SPANS_ALL && (walk->unit = units_find(skipped, walk->unit, end, false)) == end)
            break;
        uint32_t entry = page_map.entries[walk->unit];
        if (entry == CLASS_NONE || entry >= CLASS_COUNT) continue;
        walk->span = (struct span *)unit_address(walk->unit);
        walk->class_id = entry;
        walk->unit += size_class_is_large(entry) ? walk->span->units : size_classes[entry].units;
        return true;
    }
    return false;
}

struct range pages_next_foreign(struct range within) {
    if (within.start < page_map.base) return range_clip((struct range){0, page_map.base}, within);
    if (!heap_contains(within.start)) return within;
    size_t end = units_past(within);
    size_t first = units_find(UNIT_UNMAPPED, unit_at(within.start), end, true);
    size_t past = units_find(UNIT_UNMAPPED, first, end, false);
    return range_clip((struct range){unit_address(first), past == end ? UINTPTR_MAX : unit_address(past)},
                      within);
}

uintptr_t pages_last_seal(struct range within) {
    size_t first = unit_at(MAX(within.start, page_map.base));
    size_t past = units_find_last(UNIT_SEALED, first, unit_at(within.end), true);
    return past == first ? 0 : unit_address(past);
}

static void give_up_free_units(size_t first, size_t count) {
    for (enum unit_flag pool = 0; pool < UNIT_POOLS; pool++) units_set(pool, first, count, false);
    for (size_t end = first + count, past; (first = units_find(UNIT_DIRTY, first, end, true)) < end;
         first = past) {
        past = units_find(UNIT_DIRTY, first, end, false);
        SYSCALL(madvise, unit_address(first), (past - first) << UNIT_SHIFT, MADV_DONTNEED);
        dirty_units -= units_set(UNIT_DIRTY, first, past - first, false);
    }
}

void pages_seal(struct range range) {
    size_t first = unit_at(range.start);
    any_sealed = true;
    give_up_free_units(first, units_past(range) - first);
    units_set(UNIT_SEALED, first, units_past(range) - first, true);
}

bool pages_is_sealed(const struct span *span) {
    return any_sealed && units_has(UNIT_SEALED, unit_at((uintptr_t)span));
}

void pages_note_file_backed(struct range range, bool file_backed) {
    flag_range(UNIT_ALTERED, range, true);
    flag_range(UNIT_FILE_BACKED, range, file_backed);
}

bool pages_any_file_backed(struct range range) {
    return is_any_flagged(UNIT_FILE_BACKED, range);
}

bool pages_is_spilled(const struct span *span) {
    return any_sealed && units_has(UNIT_SPILLED, unit_at((uintptr_t)span));
}

void pages_note_spilled(struct span *span, unsigned class_id, bool written_off) {
    const struct size_class *layout = &size_classes[class_id];
    heap_bytes_in_use -= size_class_is_large(class_id)
                             ? (size_t)span->units << UNIT_SHIFT
                             : (size_t)(layout->slot_count - span->free_count) * layout->slot_bytes;
    span_units -= units_set(UNIT_SPILLED, unit_at((uintptr_t)span), span->units, true);
    units_set(UNIT_WRITTEN_OFF, unit_at((uintptr_t)span), span->units, written_off);
}
