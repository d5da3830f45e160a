// A capture tries three ways in turn: the thread's frequent stacks (memo.h), its previous stack (previous.h),
// and the plain walk (walk.h).
#include "stacks/stacks.h"

#include "libc/glibc.h"
#include "libc/image.h"
#include "os/lock.h"
#include "stacks/guard.h"
#include "stacks/locations.h"
#include "stacks/memo.h"
#include "stacks/previous.h"
#include "stacks/store.h"
#include "stacks/verify.h"

enum {
    DEFAULT_DEPTH = 64,
    // A thread touches the memory of a shortcut only once it has shown that it needs it.
    CAPTURES_BEFORE_MEMO = 256,
    MISSES_BEFORE_PREVIOUS = 32,
    // From then on, one in so many misses is added to the memo: a frequent stack soon, a rare one hardly
    // ever. A thread that keeps missing has few frequent ones, and tries less often.
    ADMISSION_INTERVAL = 128,
    LATE_ADMISSION_INTERVAL = 512,
    EARLY_MISSES = 1 << 16,
};

struct shortcuts {
    struct memo memo;
    struct previous_stack previous;
};

// Only its thread writes to it, apart from `next`.
struct stack_cache {
    _Alignas(64) uint64_t fast_epoch; // in which the fast path may be taken, or 0
    // The stack pointer of the capture that is under way, or 0. A signal handler that finds one leaves the
    // shortcuts alone.
    volatile uintptr_t busy_sp;
    struct shortcuts *shortcuts;
    // Who waits for the id of the previous stack, or NULL.
    void *volatile pending_owner;
    uint64_t pending_hash;
    uint64_t misses; // of the memo; before there is one, captures
    // The hashes of the last stacks that were looked up, outside and inside such a handler. A pruning keeps
    // them.
    _Atomic uint64_t latest, latest_nested;
    uint64_t epoch; // that the shortcuts are good for, or 0
    struct stack_cache *next;
    struct readable readable;
};

static unsigned depth = DEFAULT_DEPTH;
static bool verifying;
static struct range loader;
static void (*pruner)(void);
static void (*resolver)(void *owner, struct stack_cache *cache);

// Under the lock.
static struct stack_cache *caches;
static _Atomic size_t cache_count;

void stacks_configure(unsigned frames, bool verify) {
    stacks_lock();
    depth = MAX(1, MIN(frames, (unsigned)LEAKS_DEPTH_MAX));
    verifying = verify;
    locations_epoch++;
    stacks_unlock();
}

struct stack_cache *stack_cache_create(void) {
    if (!guard_enter()) return NULL;
    struct stack_cache *cache = store_take(sizeof *cache);
    if (cache) {
        cache->next = caches;
        caches = cache;
        if (!cache_count++) loader = image_loader_code();
    }
    guard_leave();
    return cache;
}

void stack_cache_adopt(struct stack_cache *cache, uintptr_t low, uintptr_t high) {
    cache->fast_epoch = cache->epoch = 0;
    cache->busy_sp = 0;
    cache->readable = (struct readable){.stack = {low, high}};
}

void stacks_forget_unloaded(void) {
    if (!guard_enter()) return;
    locations_forget_unloaded();
    guard_leave();
}

static stack_id store_walk(const struct walk *walk, enum leaks_allocator allocator,
                           _Atomic uint64_t *latest) {
    uint64_t hash = 0;
    for (unsigned i = walk->count; i-- > 0;) hash = stack_hash_add(hash, walk->locations[i]);
    hash = stack_hash_finish(hash, allocator, walk->truncated);
    atomic_store_explicit(latest, hash, memory_order_relaxed);
    stack_id id = depot_claim(hash);
    if (id) return id;
    frame_link first;
    uint32_t *locations = frames_append(0, walk->count, &first);
    if (!locations) return STACK_UNKNOWN;
    for (unsigned i = 0; i < walk->count; i++) locations[i] = walk->locations[walk->count - 1 - i];
    return depot_add(hash, (struct stack_record){.link = walk->count ? first + walk->count - 1 : 0,
                                                 .frame_count = (uint16_t)walk->count,
                                                 .allocator = (uint8_t)allocator,
                                                 .truncated = walk->truncated});
}

// A signal handler may leave a capture by longjmp. The thread is then no longer below it on the stack.
static bool was_abandoned(const struct stack_cache *cache, uintptr_t sp) {
    uintptr_t busy_sp = cache->busy_sp;
    return range_contains(cache->readable.stack, sp) &&
           (sp >= busy_sp || !range_contains(cache->readable.stack, busy_sp));
}

// The loader calls calloc before it maps a module, perhaps where another was. Not every dlclose passes
// through our wrapper, and another thread may load a module before the wrapper has told us.
ALWAYS_INLINE bool may_precede_loading(enum leaks_allocator allocator, uintptr_t pc) {
    return allocator == LEAKS_BY_CALLOC && range_contains(loader, pc);
}

enum plain_purpose { PLAIN_CAPTURE, PLAIN_ADMIT, PLAIN_NESTED };

static NOINLINE stack_id capture_plainly(struct stack_cache *cache, enum leaks_allocator allocator,
                                         uintptr_t pc, uintptr_t sp, uintptr_t bp,
                                         enum plain_purpose purpose) {
    // Under the lock: too large for the program's stack.
    static uint32_t locations[LEAKS_DEPTH_MAX];
    static struct walk_read reads[WALK_READS_MAX];
    if (!guard_enter()) return STACK_UNKNOWN;
    if (may_precede_loading(allocator, pc)) locations_forget_unloaded();
    struct stack_origin origin = {pc, sp, bp};
    struct walk walk = {
        .depth = depth, .locations = locations, .reads = purpose == PLAIN_ADMIT ? reads : NULL};
    walk_by_rules(&walk, origin, &cache->readable);
    stack_id id =
        store_walk(&walk, allocator, purpose == PLAIN_NESTED ? &cache->latest_nested : &cache->latest);
    if (purpose == PLAIN_ADMIT && id != STACK_UNKNOWN)
        memo_add(&cache->shortcuts->memo, id, allocator, origin, &walk);
    if (purpose == PLAIN_NESTED && !walk.crossed_signal && was_abandoned(cache, sp))
        stack_cache_adopt(cache, cache->readable.stack.start, cache->readable.stack.end);
    guard_leave();
    return id;
}

static NOINLINE stack_id store_previous(struct previous_stack *previous, uint64_t hash) {
    bool entered = guard_begin_reading();
    stack_id id = depot_claim(hash);
    if (!id) id = previous_store(previous, hash);
    guard_end_reading(entered);
    return id;
}

ALWAYS_INLINE stack_id look_up_previous(struct stack_cache *cache, uint64_t hash) {
    // Either a pruning sees this hash, or the look-up sees the pruning.
    if (cache_count > 1)
        atomic_store(&cache->latest, hash);
    else
        atomic_store_explicit(&cache->latest, hash, memory_order_relaxed);
    stack_id id = depot_find(depot_index, hash);
    return LIKELY(id) ? id : store_previous(&cache->shortcuts->previous, hash);
}

// Before the previous stack changes, and before `latest` stands for an id that is on its way to another
// block.
ALWAYS_INLINE void resolve_pending(struct stack_cache *cache) {
    void *owner = cache->pending_owner;
    if (!owner) return;
    resolver(owner, cache);
    cache->pending_owner = NULL;
}

static NOINLINE void reset_shortcuts(struct stack_cache *cache) {
    resolve_pending(cache);
    memo_clear(&cache->shortcuts->memo);
    if (cache->misses >= MISSES_BEFORE_PREVIOUS)
        previous_reset(&cache->shortcuts->previous, depth, &cache->readable);
}

ALWAYS_INLINE bool is_admitted(uint64_t miss) {
    if (miss >= EARLY_MISSES) return miss % LATE_ADMISSION_INTERVAL == 0;
    return miss <= MISSES_BEFORE_PREVIOUS || miss % ADMISSION_INTERVAL == 0;
}

ALWAYS_INLINE stack_id capture_by_previous(struct stack_cache *cache, enum leaks_allocator allocator,
                                           uintptr_t pc, uintptr_t sp, uintptr_t bp) {
    if (UNLIKELY(lock_any_held())) return STACK_UNKNOWN;
    resolve_pending(cache);
    if (UNLIKELY(may_precede_loading(allocator, pc)))
        return capture_plainly(cache, allocator, pc, sp, bp, PLAIN_CAPTURE);
    struct previous_stack *previous = &cache->shortcuts->previous;
    if (UNLIKELY(is_admitted(++cache->misses))) {
        if (cache->misses == MISSES_BEFORE_PREVIOUS) reset_shortcuts(cache);
        return capture_plainly(cache, allocator, pc, sp, bp, PLAIN_ADMIT);
    }
    uint64_t hash = previous_follow(previous, allocator, pc, sp, bp);
    if (UNLIKELY(!hash)) return capture_plainly(cache, allocator, pc, sp, bp, PLAIN_CAPTURE);
    if (!resolver || !glibc_is_single_threaded()) return look_up_previous(cache, hash);
    cache->pending_hash = hash;
    return STACK_PENDING;
}

ALWAYS_INLINE void set_busy(struct stack_cache *cache, uintptr_t sp) {
    atomic_signal_fence(memory_order_seq_cst);
    cache->busy_sp = sp;
    atomic_signal_fence(memory_order_seq_cst);
}

ALWAYS_INLINE stack_id finish(struct stack_cache *cache, stack_id id) {
    set_busy(cache, 0);
    return id;
}

void stacks_allow_pending(void (*resolve_owner)(void *owner, struct stack_cache *cache)) {
    resolver = resolve_owner;
}

void stack_defer(struct stack_cache *cache, void *owner) {
    cache->pending_owner = owner;
    set_busy(cache, 0);
}

stack_id stack_look_up_pending(struct stack_cache *cache) {
    return look_up_previous(cache, cache->pending_hash);
}

stack_id stack_resolve(struct stack_cache *cache) {
    return finish(cache, stack_look_up_pending(cache));
}

void stacks_resolve_pending(void) {
    for (struct stack_cache *cache = caches; cache; cache = cache->next) resolve_pending(cache);
}

// The cache holds on to the id meanwhile.
ALWAYS_INLINE stack_id prune_if_wanted(stack_id id) {
    if (UNLIKELY(atomic_load_explicit(&depot_wants_pruning, memory_order_relaxed)) && pruner) pruner();
    return id;
}

// These pass the pc and the allocator on as a key's word, so that the fast path needs to save no register.
static NOINLINE stack_id capture_unmemoized(struct stack_cache *cache, uint64_t call, uintptr_t sp,
                                            uintptr_t bp) {
    stack_id id = capture_by_previous(cache, (uint8_t)call, call >> 8, sp, bp);
    return prune_if_wanted(id == STACK_PENDING ? id : finish(cache, id));
}

static NOINLINE stack_id capture_by_branches(struct stack_cache *cache, uint64_t call, size_t offset,
                                             uintptr_t sp, uintptr_t bp, const struct memo_list *list) {
    while (LIKELY(list = memo_find(&cache->shortcuts->memo, memo_branch_key(list, offset, sp, bp)))) {
        struct memo_stop stop = memo_compare(list, sp);
        if (LIKELY(memo_result(stop))) return finish(cache, memo_result(stop));
        offset = stop.offset;
    }
    return capture_unmemoized(cache, call, sp, bp);
}

ALWAYS_INLINE stack_id capture_by_shortcuts(struct stack_cache *cache, enum leaks_allocator allocator,
                                            uintptr_t pc, uintptr_t sp, uintptr_t bp) {
    struct memo_key key = memo_first_key(allocator, pc, sp);
    const struct memo_list *list = memo_find(&cache->shortcuts->memo, key);
    if (UNLIKELY(!list)) return capture_unmemoized(cache, key.word, sp, bp);
    struct memo_stop stop = memo_compare(list, sp);
    if (LIKELY(memo_result(stop))) return finish(cache, memo_result(stop));
    return capture_by_branches(cache, key.word, stop.offset, sp, bp, list);
}

static bool is_warm(struct stack_cache *cache) {
    if (!cache->shortcuts && ++cache->misses == CAPTURES_BEFORE_MEMO) {
        cache->misses = 0;
        if (!guard_enter()) return false;
        cache->shortcuts = store_take(sizeof *cache->shortcuts);
        guard_leave();
    }
    return cache->shortcuts;
}

static stack_id prepare_and_capture(struct stack_cache *cache, enum leaks_allocator allocator, uintptr_t pc,
                                    uintptr_t sp, uintptr_t bp) {
    if (cache->busy_sp) return capture_plainly(cache, allocator, pc, sp, bp, PLAIN_NESTED);
    set_busy(cache, sp);
    if (!is_warm(cache)) return finish(cache, capture_plainly(cache, allocator, pc, sp, bp, PLAIN_CAPTURE));
    uint64_t epoch = locations_epoch;
    if (cache->epoch != epoch) {
        reset_shortcuts(cache);
        cache->epoch = epoch;
    }
    cache->fast_epoch = verifying ? 0 : epoch;
    return capture_by_shortcuts(cache, allocator, pc, sp, bp);
}

static NOINLINE stack_id capture_slowly(struct stack_cache *cache, enum leaks_allocator allocator,
                                        uintptr_t pc, uintptr_t sp, uintptr_t bp) {
    stack_id id = prepare_and_capture(cache, allocator, pc, sp, bp);
    if (verifying && id == STACK_PENDING) id = stack_resolve(cache);
    if (verifying && id != STACK_UNKNOWN && guard_enter()) {
        verify_stack(id, allocator, depth, (struct stack_origin){pc, sp, bp}, &cache->readable);
        guard_leave();
    }
    return prune_if_wanted(id);
}

stack_id stack_capture(struct stack_cache *cache, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                       uintptr_t bp) {
    if (UNLIKELY((cache->fast_epoch ^ atomic_load_explicit(&locations_epoch, memory_order_relaxed)) |
                 cache->busy_sp))
        return capture_slowly(cache, allocator, pc, sp, bp);
    set_busy(cache, sp);
    return capture_by_shortcuts(cache, allocator, pc, sp, bp);
}

// These are read before the blocks are. So an id on its way from a cache to a block is seen in one of them.
static size_t keep_cached(void) {
    size_t effort = 0;
    for (const struct stack_cache *cache = caches; cache; cache = cache->next) {
        depot_claim(cache->latest);
        depot_claim(cache->latest_nested);
        if (cache->shortcuts) effort += memo_keep(&cache->shortcuts->memo);
    }
    return effort + cache_count;
}

void stacks_on_growth(void (*prune)(void)) {
    pruner = prune;
}

void stacks_prune(size_t (*keep_used)(void)) {
    if (!guard_enter()) return;
    bool begun = depot_begin_pruning();
    size_t effort = begun ? keep_cached() : 0;
    guard_leave();
    if (!begun) return;
    effort += keep_used();
    stacks_lock();
    depot_end_pruning(effort);
    stacks_unlock();
}
