#include "stacks/walk.h"

#include "stacks/guard.h"
#include "stacks/locations.h"
#include "stacks/unwinder.h"

// Only a change of stacks can lead downwards, and so only corrupt frames can make a walk go round.
enum { DESCENTS_MAX = 16 };

struct progress {
    struct walk *walk;
    struct stack_origin origin;
    struct readable *readable;
    struct rule rule; // of the last frame
    unsigned descents;
    uintptr_t link;    // of a frame that was interrupted, or 0
    uintptr_t bp_slot; // where the last frame's bp came from
    bool bp_noted;
};

static bool add_frame(struct progress *progress, uintptr_t pc, uintptr_t sp) {
    struct walk *walk = progress->walk;
    progress->rule = locations_learn(pc);
    if (rule_kind(progress->rule) == RULE_UNKNOWN) return false;
    if (sp <= walk->outermost_sp && ++progress->descents > DESCENTS_MAX) return false;
    walk->outermost_sp = sp;
    walk->crossed_signal |= rule_kind(progress->rule) == RULE_SIGNAL;
    if (!rule_location(progress->rule)) return true;
    walk->truncated = walk->count == walk->depth;
    if (walk->truncated) return false;
    if (walk->locations) walk->locations[walk->count] = rule_location(progress->rule);
    walk->count++;
    return true;
}

static bool follow_frame_pointer(struct stack_origin *frame, struct readable *readable) {
    uintptr_t sp = frame->sp, record = frame->bp;
    frame->sp = record + 2 * sizeof record;
    return readable_load(readable, sp, record + sizeof record, &frame->pc) &&
           readable_load(readable, sp, record, &frame->bp);
}

static void note(struct walk *walk, uintptr_t slot, uintptr_t value) {
    if (!walk->reads || walk->read_count == WALK_READS_MAX)
        walk->repeatable = false;
    else
        walk->reads[walk->read_count++] = (struct walk_read){slot, value};
}

static bool leave_frame(struct progress *progress, struct stack_origin *frame) {
    struct rule rule = progress->rule;
    struct readable *readable = progress->readable;
    uintptr_t sp = frame->sp, bp_slot = 0, link = progress->link;
    progress->link = 0;
    if (rule_kind(rule) == RULE_SIGNAL || rule_kind(rule) == RULE_CHAINED) {
        progress->walk->repeatable = false;
        return rule_kind(rule) == RULE_SIGNAL ? unwinder_leave_signal_frame(frame, &progress->link, readable)
                                              : follow_frame_pointer(frame, readable);
    }
    if (rule_kind(rule) == RULE_FIXED && !rule_offset(rule)) {
        progress->walk->repeatable = false;
        *frame = (struct stack_origin){return_address_plain(link), sp + rule_rise(rule), frame->bp};
        return link != 0;
    }
    // Most saved values of bp are the program's data. Only one that is used says anything about the stack.
    if (rule_kind(rule) != RULE_FIXED && !progress->bp_noted) {
        note(progress->walk, progress->bp_slot, frame->bp);
        progress->bp_noted = true;
    }
    if (rule_kind(rule) == RULE_REALIGNED) {
        bp_slot = frame->bp;
        if (!readable_load(readable, sp, frame->bp - rule_offset(rule), &frame->sp)) return false;
        note(progress->walk, frame->bp - rule_offset(rule), frame->sp);
    } else {
        frame->sp = (rule_kind(rule) == RULE_FIXED ? sp : frame->bp) + rule_offset(rule);
        if (rule_saved_bp(rule)) bp_slot = frame->sp - rule_saved_bp(rule);
    }
    if (frame->sp <= sp || !readable_load(readable, sp, frame->sp - sizeof sp, &frame->pc)) return false;
    note(progress->walk, frame->sp - sizeof sp, frame->pc);
    frame->pc = return_address_plain(frame->pc);
    frame->sp += rule_rise(rule);
    if (!bp_slot) return true;
    progress->bp_slot = bp_slot;
    progress->bp_noted = false;
    return readable_load(readable, sp, bp_slot, &frame->bp);
}

static struct progress begin(struct walk *walk, struct stack_origin origin, struct readable *readable) {
    *walk = (struct walk){.depth = walk->depth, .locations = walk->locations, .reads = walk->reads};
    return (struct progress){.walk = walk, .origin = origin, .readable = readable};
}

static enum rule_kind visit_frame(void *context, uintptr_t pc, uintptr_t sp) {
    return add_frame(context, pc, sp) ? rule_kind(((const struct progress *)context)->rule) : RULE_UNKNOWN;
}

static void run_libunwind(void *argument) {
    struct progress *progress = argument;
    unwinder_walk(progress->origin, progress->link, progress->readable, visit_frame, progress);
}

static void leave_to_libunwind(struct walk *walk, struct stack_origin origin, uintptr_t link,
                               struct readable *readable) {
    struct progress progress = begin(walk, origin, readable);
    progress.link = link;
    guard_on_side_stack(run_libunwind, &progress);
}

void walk_by_libunwind(struct walk *walk, struct stack_origin origin, struct readable *readable) {
    leave_to_libunwind(walk, origin, 0, readable);
}

static void walk_from(struct walk *walk, struct stack_origin origin, uintptr_t link,
                      struct readable *readable) {
    struct progress progress = begin(walk, origin, readable);
    progress.link = link;
    struct stack_origin frame = origin;
    walk->repeatable = true;
    while (add_frame(&progress, frame.pc, frame.sp) && rule_kind(progress.rule) != RULE_LAST) {
        if (rule_kind(progress.rule) == RULE_OTHER) {
            leave_to_libunwind(walk, origin, link, readable);
            return;
        }
        if (!leave_frame(&progress, &frame)) {
            walk->repeatable = false;
            return;
        }
    }
    if (frame.pc && rule_kind(progress.rule) == RULE_UNKNOWN) walk->repeatable = false;
}

void walk_by_rules(struct walk *walk, struct stack_origin origin, struct readable *readable) {
    walk_from(walk, origin, 0, readable);
}

uintptr_t stack_outermost(struct stack_origin origin, bool interrupted, uintptr_t link, uintptr_t high) {
    struct readable readable = {.stack = {origin.sp, high}, .confined = true};
    struct walk walk = {.depth = UINT32_MAX};
    origin.pc += interrupted;
    bool entered = guard_begin_reading();
    walk_from(&walk, origin, link, &readable);
    guard_end_reading(entered);
    return walk.outermost_sp ? walk.outermost_sp : origin.sp;
}
