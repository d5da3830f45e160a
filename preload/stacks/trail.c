#include "stacks/trail.h"

#include "stacks/guard.h"
#include "stacks/sites.h"

// The first few checks always hold, so that a group can reach past the outermost frame.
enum { FIRST_CHECK = TRAIL_GROUP, NO_JOIN = FIRST_CHECK - 1 };

void trail_reset(struct trail *trail, unsigned depth, struct reach *reach) {
    trail->reach = reach;
    trail->depth = depth;
    trail->depth_factor = 1;
    for (unsigned i = 0; i < depth; i++) trail->depth_factor *= STACK_HASH_FACTOR;
    for (size_t i = 0; i < FIRST_CHECK; i++) trail->checks[i].slot = &trail->checks[i].value;
    trail->frames[0].check = FIRST_CHECK;
    trail->last = NO_JOIN;
    trail->step_limit = &trail->steps[depth + TRAIL_SLACK];
    trail->check_limit = (size_t)TRAIL_CHECKS_PER_STEP * (depth + TRAIL_SLACK) + FIRST_CHECK;
}

// The innermost check, from this one outwards, that does not lie below the slot. It may be NO_JOIN.
// A walk passes a few at each step, and counting them is cheaper than a branch for each. The count may take
// in the first few checks, and so pass the outermost frames too, which are then simply walked.
ALWAYS_INLINE const struct trail_check *pass_checks(const struct trail *trail,
                                                    const struct trail_check *check, const uintptr_t *slot) {
    enum { AT_ONCE = 4 };
    do {
        size_t below = 0;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i > -AT_ONCE; i--) below += check[i].slot < slot;
        check -= below;
        if (UNLIKELY(check <= &trail->checks[NO_JOIN])) return &trail->checks[NO_JOIN];
    } while (UNLIKELY(check->slot < slot));
    return check;
}

// Compares the checks below `check`, down to `last` or a few further. Returns one that fails, or NULL.
// Going outwards and stopping at once, it reads no word that a walk would not read.
ALWAYS_INLINE const struct trail_check *find_change(const struct trail_check *check,
                                                    const struct trail_check *last) {
    for (; check > last; check -= TRAIL_GROUP) {
#pragma GCC unroll 8
        for (ptrdiff_t i = -1; i >= -TRAIL_GROUP; i--)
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

// Puts the steps before `step` on top of a check, outermost first. Returns the stack's hash, or 0 if the
// trail does not reach far enough out.
ALWAYS_INLINE uint64_t add_steps(struct trail *trail, size_t index, const struct trail_step *step) {
    struct trail_check *check = &trail->checks[index];
    size_t count = trail->joins[index].frames;
    uintptr_t needed_bp = trail->joins[index].bp;
    uint64_t hash = trail->frames[count].hash;
    trail->linked_count = MIN(trail->linked_count, count);
    while (step-- != trail->steps) {
        if (UNLIKELY(needed_bp || rule_kind(step->rule) != RULE_FIXED) && index != NO_JOIN)
            needed_bp = add_bp_checks(&check, step, needed_bp);
        check = add_check(check, step->sp - sizeof(uintptr_t), step->pc);
        index = (size_t)(check - trail->checks);
        uint32_t site = rule_site(step->rule);
        if (LIKELY(site)) {
            hash = stack_hash_add(hash, site);
            trail->frames[++count] = (struct trail_frame){hash, site, (uint32_t)index};
        }
        trail->joins[index] = (struct trail_join){needed_bp, count};
    }
    trail->last = index;
    // The stack has only the innermost frames.
    bool truncated = count > trail->depth;
    if (truncated) hash -= trail->frames[count - trail->depth].hash * trail->depth_factor;
    return LIKELY(trail->complete || truncated) ? stack_hash_finish(hash, trail->allocator, truncated) : 0;
}

struct attempt {
    uint64_t hash;                  // 0 if the stack does not go on as the trail does
    const struct trail_check *next; // the innermost check that is then worth trying
};

// The steps are added first, so that the comparing can hide the cache miss of the look-up that follows.
static NOINLINE struct attempt try_join(struct trail *trail, const struct trail_check *check,
                                        const struct trail_step *step) {
    size_t index = (size_t)(check - trail->checks);
    uintptr_t bp = trail->joins[index].bp;
    if (UNLIKELY(bp) && bp != *step->bp) return (struct attempt){0, check - 1};
    uint64_t hash = add_steps(trail, index, step);
    if (UNLIKELY(!hash)) return (struct attempt){0, &trail->checks[NO_JOIN]};
    table_prefetch(table_index, hash);
    // One more frame than the depth shows that the stack is truncated.
    size_t count = trail->joins[trail->last].frames;
    const struct trail_check *change =
        find_change(check, &trail->checks[trail->frames[count - MIN(count, trail->depth)].check]);
    return UNLIKELY(change) ? (struct attempt){0, change - 1} : (struct attempt){hash, NULL};
}

static NOINLINE uint64_t start_afresh(struct trail *trail, const struct trail_step *step) {
    trail->complete = rule_kind(step[-1].rule) == RULE_LAST;
    return add_steps(trail, NO_JOIN, step);
}

uint64_t trail_follow(struct trail *trail, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                      uintptr_t bp) {
    // A trail that has grown long is not joined.
    const struct trail_check *check =
        &trail->checks[LIKELY(trail->last < trail->check_limit) ? trail->last : NO_JOIN];
    struct trail_step *step = trail->steps;
    const uintptr_t *bp_slot = &trail->origin_bp;
    trail->origin_bp = bp;
    trail->allocator = allocator;
    trail->readable_end = range_contains(trail->reach->stack, sp) ? trail->reach->stack.end : sp;
    if (UNLIKELY(sp % sizeof sp)) return 0;
    for (;;) {
        step->bp = bp_slot;
        check = pass_checks(trail, check, (const uintptr_t *)sp - 1);
        if ((((uintptr_t)(check->slot + 1) ^ sp) | (check->value ^ pc)) == 0) {
            struct attempt attempt = try_join(trail, check, step);
            if (LIKELY(attempt.hash)) return attempt.hash;
            check = attempt.next;
        }
        struct rule rule = sites_find(sites_rules, pc);
        if (UNLIKELY(rule_kind(rule) == RULE_UNKNOWN)) rule = learn(pc);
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
    return start_afresh(trail, step);
}

stack_id trail_store(struct trail *trail, uint64_t hash) {
    if (trail->generation != frames_generation()) trail->linked_count = 0;
    trail->generation = frames_generation();
    size_t count = trail->joins[trail->last].frames, linked = trail->linked_count;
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
