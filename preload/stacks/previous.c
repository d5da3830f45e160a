#include "stacks/previous.h"

#include "stacks/guard.h"
#include "stacks/locations.h"

// The first few checks always hold, so that a group can reach past the outermost frame.
enum { FIRST_CHECK = PREVIOUS_GROUP, NO_JOIN = FIRST_CHECK - 1 };

void previous_reset(struct previous_stack *previous, unsigned depth, struct readable *readable) {
    previous->readable = readable;
    previous->depth = depth;
    previous->depth_factor = 1;
    for (unsigned i = 0; i < depth; i++) previous->depth_factor *= STACK_HASH_FACTOR;
    for (size_t i = 0; i < FIRST_CHECK; i++) previous->checks[i].slot = &previous->checks[i].value;
    previous->frames[0].check = FIRST_CHECK;
    previous->last = NO_JOIN;
    previous->step_limit = &previous->steps[depth + PREVIOUS_SLACK];
    previous->check_limit = (size_t)PREVIOUS_CHECKS_PER_STEP * (depth + PREVIOUS_SLACK) + FIRST_CHECK;
}

// The innermost check, from this one outwards, that does not lie below the slot. It may be NO_JOIN.
// A walk passes a few at each step, and counting them is cheaper than a branch for each. The count may take
// in the first few checks, and so pass the outermost frames too, which are then simply walked.
ALWAYS_INLINE const struct previous_check *pass_checks(const struct previous_stack *previous,
                                                       const struct previous_check *check,
                                                       const uintptr_t *slot) {
    enum { AT_ONCE = 4 };
    do {
        size_t below = 0;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i > -AT_ONCE; i--) below += check[i].slot < slot;
        check -= below;
        if (UNLIKELY(check <= &previous->checks[NO_JOIN])) return &previous->checks[NO_JOIN];
    } while (UNLIKELY(check->slot < slot));
    return check;
}

// Compares the checks below `check`, down to `last` or a few further. Returns one that fails, or NULL.
// Going outwards and stopping at once, it reads no word that a walk would not read.
ALWAYS_INLINE const struct previous_check *find_change(const struct previous_check *check,
                                                       const struct previous_check *last) {
    for (; check > last; check -= PREVIOUS_GROUP) {
#pragma GCC unroll 8
        for (ptrdiff_t i = -1; i >= -PREVIOUS_GROUP; i--)
            if (UNLIKELY(*check[i].slot != check[i].value)) return &check[i];
    }
    return NULL;
}

static NOINLINE struct rule learn(uintptr_t pc) {
    // Some coroutine libraries end their stacks so.
    if (!pc) return rule_make(RULE_LAST, 0, 0);
    if (!guard_enter()) return (struct rule){0};
    struct rule rule = locations_learn(pc);
    guard_leave();
    return rule;
}

static NOINLINE bool extend_readable(struct previous_stack *previous, uintptr_t sp, uintptr_t anchor,
                                     struct rule rule) {
    previous->readable_end = ROUND_UP(anchor, PAGE_BYTES_MIN);
    return readable_allows(previous->readable, sp, anchor - sizeof anchor) &&
           (!rule_saved_bp(rule) || readable_allows(previous->readable, sp, anchor - rule_saved_bp(rule)));
}

// 0 if the frame cannot be left here.
static NOINLINE uintptr_t find_realigned_anchor(struct readable *readable, uintptr_t sp, uintptr_t bp,
                                                struct rule rule) {
    bool usable = rule_kind(rule) == RULE_REALIGNED &&
                  readable_allows(readable, sp, bp - rule_offset(rule)) && readable_allows(readable, sp, bp);
    return usable ? *(const uintptr_t *)(bp - rule_offset(rule)) : 0;
}

ALWAYS_INLINE struct previous_check *add_check(struct previous_check *check, uintptr_t slot,
                                               uintptr_t value) {
    check[1].slot = (const uintptr_t *)slot;
    check[1].value = value;
    return check + 1;
}

// Adds the checks that the step from a frame to its caller needs besides the return address.
// Returns the bp that the frame must have.
ALWAYS_INLINE uintptr_t add_bp_checks(struct previous_check **last, const struct previous_step *step,
                                      uintptr_t needed_bp) {
    struct rule rule = step->rule;
    uintptr_t anchor = (uintptr_t)((*last)->slot + 1);
    if (UNLIKELY(rule_kind(rule) == RULE_REALIGNED)) {
        if (needed_bp) *last = add_check(*last, *step->bp, needed_bp);
        *last = add_check(*last, *step->bp - rule_offset(rule), anchor);
    } else if (needed_bp && rule_saved_bp(rule)) {
        *last = add_check(*last, anchor - rule_saved_bp(rule), needed_bp);
        needed_bp = 0;
    }
    return rule_kind(rule) == RULE_FIXED ? needed_bp : *step->bp;
}

ALWAYS_INLINE uint32_t rise_into(const struct previous_stack *previous, const struct previous_step *step) {
    return RULE_MAY_RISE && step != previous->steps ? (uint32_t)rule_rise(step[-1].rule) : 0;
}

// Puts the steps before `step` on top of a check, outermost first. Returns the stack's hash, or 0 if the
// previous stack does not reach far enough out.
ALWAYS_INLINE uint64_t add_steps(struct previous_stack *previous, size_t index,
                                 const struct previous_step *step) {
    struct previous_check *check = &previous->checks[index];
    size_t count = previous->joins[index].frames;
    uintptr_t needed_bp = previous->joins[index].bp;
    uint64_t hash = previous->frames[count].hash;
    previous->linked_count = MIN(previous->linked_count, count);
    while (step-- != previous->steps) {
        if (UNLIKELY(needed_bp || rule_kind(step->rule) != RULE_FIXED) && index != NO_JOIN)
            needed_bp = add_bp_checks(&check, step, needed_bp);
        check = add_check(check, step->anchor - sizeof(uintptr_t), step->pc);
        index = (size_t)(check - previous->checks);
        uint32_t location = rule_location(step->rule);
        if (LIKELY(location)) {
            hash = stack_hash_add(hash, location);
            previous->frames[++count] = (struct previous_frame){hash, location, (uint32_t)index};
        }
        previous->joins[index] =
            (struct previous_join){needed_bp, rise_into(previous, step), (uint32_t)count};
    }
    previous->last = index;
    // The stack has only the innermost frames.
    bool truncated = count > previous->depth;
    if (truncated) hash -= previous->frames[count - previous->depth].hash * previous->depth_factor;
    return LIKELY(previous->complete || truncated) ? stack_hash_finish(hash, previous->allocator, truncated)
                                                   : 0;
}

struct attempt {
    uint64_t hash;                     // 0 if the stack does not go on as the previous does
    const struct previous_check *next; // the innermost check that is then worth trying
};

// The steps are added first, so that the comparing can hide the cache miss of the look-up that follows.
static NOINLINE struct attempt try_join(struct previous_stack *previous, const struct previous_check *check,
                                        const struct previous_step *step) {
    size_t index = (size_t)(check - previous->checks);
    uintptr_t bp = previous->joins[index].bp;
    if ((UNLIKELY(bp) && bp != *step->bp) ||
        (RULE_MAY_RISE && previous->joins[index].rise != rise_into(previous, step)))
        return (struct attempt){0, check - 1};
    uint64_t hash = add_steps(previous, index, step);
    if (UNLIKELY(!hash)) return (struct attempt){0, &previous->checks[NO_JOIN]};
    depot_prefetch(depot_index, hash);
    // One more frame than the depth shows that the stack is truncated.
    size_t count = previous->joins[previous->last].frames;
    const struct previous_check *change =
        find_change(check, &previous->checks[previous->frames[count - MIN(count, previous->depth)].check]);
    return UNLIKELY(change) ? (struct attempt){0, change - 1} : (struct attempt){hash, NULL};
}

static NOINLINE uint64_t start_afresh(struct previous_stack *previous, const struct previous_step *step) {
    previous->complete = rule_kind(step[-1].rule) == RULE_LAST;
    return add_steps(previous, NO_JOIN, step);
}

uint64_t previous_follow(struct previous_stack *previous, enum leaks_allocator allocator, uintptr_t pc,
                         uintptr_t sp, uintptr_t bp) {
    // A previous stack that has grown long is not joined.
    const struct previous_check *check =
        &previous->checks[LIKELY(previous->last < previous->check_limit) ? previous->last : NO_JOIN];
    struct previous_step *step = previous->steps;
    const uintptr_t *bp_slot = &previous->origin_bp;
    previous->origin_bp = bp;
    previous->allocator = allocator;
    previous->readable_end =
        range_contains(previous->readable->stack, sp) ? previous->readable->stack.end : sp;
    if (UNLIKELY(sp % sizeof sp)) return 0;
    for (uintptr_t anchor = sp;;) {
        step->bp = bp_slot;
        check = pass_checks(previous, check, (const uintptr_t *)anchor - 1);
        if ((((uintptr_t)(check->slot + 1) ^ anchor) | (check->value ^ pc)) == 0) {
            struct attempt attempt = try_join(previous, check, step);
            if (LIKELY(attempt.hash)) return attempt.hash;
            check = attempt.next;
        }
        struct rule rule = locations_find(locations_rules, return_address_plain(pc));
        if (UNLIKELY(rule_kind(rule) == RULE_UNKNOWN)) rule = learn(return_address_plain(pc));
        step->pc = pc;
        step->anchor = anchor;
        step->rule = rule;
        if (UNLIKELY(++step == previous->step_limit)) break;
        anchor = sp + rule_offset(rule);
        if (UNLIKELY(rule_kind(rule) != RULE_FIXED)) {
            bp = *bp_slot;
            anchor = bp + rule_offset(rule);
            if (UNLIKELY(rule_kind(rule) != RULE_BASED)) {
                if (rule_kind(rule) == RULE_LAST) break;
                anchor = find_realigned_anchor(previous->readable, sp, bp, rule);
                bp_slot = (const uintptr_t *)bp;
            }
            if (UNLIKELY(bp < sp || anchor <= bp || anchor % sizeof anchor)) return 0;
        }
        if (UNLIKELY(anchor > previous->readable_end) && !extend_readable(previous, sp, anchor, rule))
            return 0;
        // Which frames save bp is as good as random, so this must not become a branch.
        uintptr_t saves = -(uintptr_t)(rule_saved_bp(rule) != 0);
        bp_slot =
            (const uintptr_t *)(((anchor - rule_saved_bp(rule)) & saves) | ((uintptr_t)bp_slot & ~saves));
        pc = ((const uintptr_t *)anchor)[-1];
        sp = anchor + rule_rise(rule);
    }
    return start_afresh(previous, step);
}

stack_id previous_store(struct previous_stack *previous, uint64_t hash) {
    if (previous->epoch != frames_epoch()) previous->linked_count = 0;
    previous->epoch = frames_epoch();
    size_t count = previous->joins[previous->last].frames, linked = previous->linked_count;
    if (linked < count) {
        frame_link link;
        uint32_t *locations = frames_append(previous->links[linked], count - linked, &link);
        if (!locations) return STACK_UNKNOWN;
        while (linked++ < count) {
            *locations++ = previous->frames[linked].location;
            previous->links[linked] = link++;
        }
        previous->linked_count = count;
    }
    return depot_add(hash, (struct stack_record){.link = previous->links[count],
                                                 .frame_count = (uint16_t)MIN(count, previous->depth),
                                                 .allocator = (uint8_t)previous->allocator,
                                                 .truncated = count > previous->depth});
}
