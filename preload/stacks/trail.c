#include "stacks/trail.h"

#include "stacks/guard.h"
#include "stacks/sites.h"

// Checks are compared in groups. The first few always hold, so that a group can reach past the outermost
// frame.
enum { GROUP = 4, FIRST_CHECK = GROUP, NO_JOIN = FIRST_CHECK - 1 };

void trail_reset(struct trail *trail, unsigned depth, struct reach *reach) {
    trail->reach = reach;
    trail->depth = depth;
    trail->depth_factor = 1;
    for (unsigned i = 0; i < depth; i++) trail->depth_factor *= STACK_HASH_FACTOR;
    for (size_t i = 0; i < FIRST_CHECK; i++) trail->checks[i].slot = &trail->checks[i].value;
    trail->frames[0].check = FIRST_CHECK;
    trail->last = &trail->checks[NO_JOIN];
    trail->step_limit = &trail->steps[depth + TRAIL_SLACK];
    trail->check_limit = &trail->checks[(size_t)TRAIL_CHECKS_PER_STEP * (depth + TRAIL_SLACK)];
}

ALWAYS_INLINE uint16_t *place_of(struct trail *trail, uintptr_t sp) {
    return &trail->places[sp / 16 % TRAIL_PLACES];
}

// Compares the checks below `check`, down to `last` or a few further. Returns one that fails, or NULL.
// Going outwards and stopping at once, it reads no word that a walk would not read.
ALWAYS_INLINE const struct trail_check *find_change(const struct trail_check *check,
                                                    const struct trail_check *last) {
    for (; check > last; check -= GROUP) {
#pragma GCC unroll 4
        for (ptrdiff_t i = -1; i >= -GROUP; i--)
            if (UNLIKELY(*check[i].slot != check[i].value)) return &check[i];
    }
    return NULL;
}

static NOINLINE struct rule learn(uintptr_t pc) {
    // Some coroutine libraries end their stacks so.
    if (!pc) return rule_make(RULE_LAST, 0, 0);
    if (!guard_enter()) return (struct rule){0};
    struct rule rule = sites_learn(pc);
    guard_leave();
    return rule;
}

static NOINLINE bool extend_reach(struct trail *trail, uintptr_t sp, uintptr_t cfa, struct rule rule) {
    trail->readable_end = ROUND_UP(cfa, PAGE_BYTES);
    return reach_allows(trail->reach, sp, cfa - sizeof cfa) &&
           (!rule_saved_bp(rule) || reach_allows(trail->reach, sp, cfa - rule_saved_bp(rule)));
}

// 0 if the frame cannot be left here.
static NOINLINE uintptr_t find_realigned_cfa(struct reach *reach, uintptr_t sp, uintptr_t bp,
                                             struct rule rule) {
    bool readable = rule_kind(rule) == RULE_REALIGNED && reach_allows(reach, sp, bp - rule_offset(rule)) &&
                    reach_allows(reach, sp, bp);
    return readable ? *(const uintptr_t *)(bp - rule_offset(rule)) : 0;
}

ALWAYS_INLINE struct trail_check *add_check(struct trail_check *check, uintptr_t slot, uintptr_t value) {
    check[1].slot = (const uintptr_t *)slot;
    check[1].value = value;
    return check + 1;
}

// Adds the checks that the step from a frame to its caller needs besides the return address.
// Returns the bp that the frame must have.
ALWAYS_INLINE uintptr_t add_bp_checks(struct trail_check **last, const struct trail_step *step,
                                      uintptr_t needed_bp) {
    struct rule rule = step->rule;
    uintptr_t cfa = (uintptr_t)((*last)->slot + 1);
    if (UNLIKELY(rule_kind(rule) == RULE_REALIGNED)) {
        if (needed_bp) *last = add_check(*last, *step->bp, needed_bp);
        *last = add_check(*last, *step->bp - rule_offset(rule), cfa);
    } else if (needed_bp && rule_saved_bp(rule)) {
        *last = add_check(*last, cfa - rule_saved_bp(rule), needed_bp);
        needed_bp = 0;
    }
    return rule_kind(rule) == RULE_FIXED ? needed_bp : *step->bp;
}

// From the hash of all `count` frames to that of the stack, which has only the innermost.
ALWAYS_INLINE uint64_t finish_hash(const struct trail *trail, uint64_t hash, size_t count) {
    bool truncated = count > trail->depth;
    if (truncated) hash -= trail->frames[count - trail->depth].hash * trail->depth_factor;
    return stack_hash_finish(hash, trail->allocator, truncated);
}

// Puts the steps before `step` on top of a check, outermost first, and returns the stack's hash.
static NOINLINE uint64_t add_steps(struct trail *trail, struct trail_check *check,
                                   const struct trail_step *step) {
    size_t count = check->frames;
    uint64_t hash = trail->frames[count].hash;
    uintptr_t needed_bp = check->bp;
    trail->linked_count = MIN(trail->linked_count, count);
    while (step-- != trail->steps) {
        if (UNLIKELY(needed_bp || rule_kind(step->rule) != RULE_FIXED) && check != &trail->checks[NO_JOIN])
            needed_bp = add_bp_checks(&check, step, needed_bp);
        check = add_check(check, step->sp - sizeof(uintptr_t), step->pc);
        uint16_t index = (uint16_t)(check - trail->checks);
        *place_of(trail, step->sp) = index;
        uint32_t site = rule_site(step->rule);
        if (LIKELY(site)) {
            hash = stack_hash_add(hash, site);
            trail->frames[++count] = (struct trail_frame){hash, site, index};
        }
        check->bp = needed_bp;
        check->frames = count;
    }
    trail->last = check;
    return LIKELY(trail->complete || count > trail->depth) ? finish_hash(trail, hash, count) : 0;
}

// Returns NULL if the stack goes on as the trail does from this check, for as many frames as are wanted.
// Otherwise only checks below the result are worth trying.
ALWAYS_INLINE const struct trail_check *try_join(const struct trail *trail, const struct trail_check *check,
                                                 const struct trail_step *step) {
    if (UNLIKELY(check->bp) && check->bp != *step->bp) return check;
    size_t count = check->frames + (size_t)(step - trail->steps) - trail->hidden_steps;
    // The look-up that follows is the likeliest to miss the cache. The rest of the work can hide that.
    table_prefetch(finish_hash(
        trail, trail->walked_hash + trail->frames[check->frames].hash * trail->walked_factor, count));
    // One more than the depth shows that the stack is truncated.
    if (count > trail->depth)
        return find_change(check,
                           &trail->checks[trail->frames[MIN(count - trail->depth, check->frames)].check]);
    return LIKELY(trail->complete) ? find_change(check, &trail->checks[FIRST_CHECK]) : trail->checks;
}

uint64_t trail_follow(struct trail *trail, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                      uintptr_t bp) {
    // A trail that has grown long is started afresh.
    const struct trail_check *join_limit =
        LIKELY(trail->last < trail->check_limit) ? trail->last + 1 : trail->checks;
    struct trail_step *step = trail->steps;
    const uintptr_t *bp_slot = &trail->origin_bp;
    trail->origin_bp = bp;
    trail->allocator = allocator;
    trail->hidden_steps = 0;
    trail->walked_hash = 0;
    trail->walked_factor = 1;
    trail->readable_end = range_contains(trail->reach->stack, sp) ? trail->reach->stack.end : sp;
    if (UNLIKELY(sp % sizeof sp)) return 0;
    for (;;) {
        step->bp = bp_slot;
        struct trail_check *check = &trail->checks[*place_of(trail, sp)];
        if ((((uintptr_t)(check->slot + 1) ^ sp) | (check->value ^ pc) | (check >= join_limit)) == 0) {
            join_limit = try_join(trail, check, step);
            if (LIKELY(!join_limit)) return add_steps(trail, check, step);
        }
        struct rule rule = sites_find(sites_rules, pc);
        if (UNLIKELY(!rule_site(rule))) {
            if (rule_kind(rule) == RULE_UNKNOWN) rule = learn(pc);
            trail->hidden_steps += !rule_site(rule);
        }
        trail->walked_factor *= STACK_HASH_FACTOR;
        trail->walked_hash += trail->walked_factor * rule_site(rule);
        step->pc = pc;
        step->sp = sp;
        step->rule = rule;
        if (UNLIKELY(++step == trail->step_limit)) break;
        uintptr_t cfa = sp + rule_offset(rule);
        if (UNLIKELY(rule_kind(rule) != RULE_FIXED)) {
            bp = *bp_slot;
            cfa = bp + rule_offset(rule);
            if (UNLIKELY(rule_kind(rule) != RULE_BASED)) {
                if (rule_kind(rule) == RULE_LAST) break;
                cfa = find_realigned_cfa(trail->reach, sp, bp, rule);
                bp_slot = (const uintptr_t *)bp;
            }
            if (UNLIKELY(bp < sp || cfa <= bp || cfa % sizeof cfa)) return 0;
        }
        if (UNLIKELY(cfa > trail->readable_end) && !extend_reach(trail, sp, cfa, rule)) return 0;
        // Which frames save bp is as good as random, so this must not become a branch.
        uintptr_t saves = -(uintptr_t)(rule_saved_bp(rule) != 0);
        bp_slot = (const uintptr_t *)(((cfa - rule_saved_bp(rule)) & saves) | ((uintptr_t)bp_slot & ~saves));
        pc = ((const uintptr_t *)cfa)[-1];
        sp = cfa;
    }
    trail->complete = rule_kind(step[-1].rule) == RULE_LAST;
    return add_steps(trail, &trail->checks[NO_JOIN], step);
}

stack_id trail_store(struct trail *trail, uint64_t hash) {
    if (trail->generation != frames_generation()) trail->linked_count = 0;
    trail->generation = frames_generation();
    size_t count = trail->last->frames, linked = trail->linked_count;
    if (linked < count) {
        frame_link link;
        uint32_t *sites = frames_append(trail->links[linked], count - linked, &link);
        if (!sites) return STACK_UNKNOWN;
        while (linked++ < count) {
            *sites++ = trail->frames[linked].site;
            trail->links[linked] = link++;
        }
        trail->linked_count = count;
    }
    return table_add(hash, (struct stack_record){.link = trail->links[count],
                                                 .frame_count = (uint16_t)MIN(count, trail->depth),
                                                 .allocator = (uint8_t)trail->allocator,
                                                 .truncated = count > trail->depth});
}
