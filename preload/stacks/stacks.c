#include "stacks/stacks.h"

#include "stacks/guard.h"
#include "stacks/image.h"
#include "stacks/sites.h"
#include "stacks/table.h"
#include "stacks/verify.h"
#include "stacks/walk.h"

struct stack_cache {
    struct reach reach;
    uint64_t latest;
    struct stack_cache *next;
};

static unsigned depth = 64;
static bool verifying;
static struct stack_cache *caches;

void stacks_configure(unsigned frames, bool verify) {
    depth = MAX(1, MIN(frames, (unsigned)LEAKS_DEPTH_MAX));
    verifying = verify;
}

struct stack_cache *stack_cache_create(void) {
    struct stack_cache *cache = memory_map(sizeof *cache);
    if (!cache) return NULL;
    stacks_lock();
    cache->next = caches;
    caches = cache;
    stacks_unlock();
    return cache;
}

void stack_cache_adopt(struct stack_cache *cache, uintptr_t low, uintptr_t high) {
    cache->reach = (struct reach){.stack = {low, high}};
}

stack_id stack_capture(struct stack_cache *cache, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                       uintptr_t bp) {
    static uint32_t sites[LEAKS_DEPTH_MAX];
    if (!guard_enter()) return STACK_UNKNOWN;
    struct stack_origin origin = {pc, sp, bp};
    struct walk walk = {.depth = depth, .sites = sites};
    walk_by_rules(&walk, origin, &cache->reach);
    uint64_t hash = 0;
    for (unsigned i = walk.count; i-- > 0;) hash = stack_hash_add(hash, sites[i]);
    cache->latest = hash = stack_hash_finish(hash, allocator, walk.truncated);
    stack_id id = table_claim(hash);
    if (!id) {
        frame_link first;
        uint32_t *stored = frames_append(0, walk.count, &first);
        for (unsigned i = 0; stored && i < walk.count; i++) stored[i] = sites[walk.count - 1 - i];
        id = stored ? table_add(hash, (struct stack_record){first + walk.count - 1, (uint16_t)walk.count,
                                                            (uint8_t)allocator, walk.truncated})
                    : STACK_UNKNOWN;
    }
    if (verifying) verify_stack(id, allocator, depth, origin, &cache->reach);
    guard_leave();
    return id;
}

void stacks_forget_unloaded(void) {
    if (!guard_enter()) return;
    sites_forget_unloaded();
    guard_leave();
}

void stacks_prune(size_t (*keep_used)(void)) {
    if (!guard_enter()) return;
    bool begun = table_begin_pruning();
    for (struct stack_cache *cache = caches; begun && cache; cache = cache->next) table_claim(cache->latest);
    guard_leave();
    if (!begun) return;
    size_t effort = keep_used();
    stacks_lock();
    table_end_pruning(effort);
    stacks_unlock();
}
