#include "stacks/walk.h"

#include "stacks/guard.h"
#include "stacks/sites.h"
#include "stacks/unwinder.h"

#include <ucontext.h>

// Only a signal frame can lead downwards, and so only corrupt ones can make a walk go round.
enum { DESCENTS_MAX = 16 };

struct progress {
    struct walk *walk;
    struct stack_origin origin;
    struct reach *reach;
    struct rule rule; // of the last frame
    unsigned descents;
};

static bool add_frame(void *context, uintptr_t pc, uintptr_t sp) {
    struct progress *progress = context;
    struct walk *walk = progress->walk;
    progress->rule = sites_learn(pc);
    if (progress->rule.kind == RULE_UNKNOWN) return false;
    if (sp <= walk->outermost_sp && ++progress->descents > DESCENTS_MAX) return false;
    walk->outermost_sp = sp;
    walk->crossed_signal |= progress->rule.kind == RULE_SIGNAL;
    if (!progress->rule.site) return true;
    walk->truncated = walk->count == walk->depth;
    if (walk->truncated) return false;
    if (walk->sites) walk->sites[walk->count] = progress->rule.site;
    walk->count++;
    return true;
}

static bool load(struct reach *reach, uintptr_t sp, uintptr_t address, uintptr_t *value) {
    if (!reach_allows(reach, sp, address)) return false;
    *value = *(const uintptr_t *)address;
    return true;
}

static bool leave_signal_frame(struct stack_origin *frame, struct reach *reach) {
    uintptr_t sp = frame->sp;
    const greg_t *saved = ((const ucontext_t *)sp)->uc_mcontext.gregs;
    if (!load(reach, sp, (uintptr_t)&saved[REG_RIP], &frame->pc) || !frame->pc) return false;
    frame->pc++;
    return load(reach, sp, (uintptr_t)&saved[REG_RSP], &frame->sp) &&
           load(reach, sp, (uintptr_t)&saved[REG_RBP], &frame->bp);
}

static bool leave_frame(struct stack_origin *frame, struct rule rule, struct reach *reach) {
    uintptr_t sp = frame->sp, bp_slot = 0;
    switch (rule.kind) {
    case RULE_FIXED: frame->sp += rule.offset; break;
    case RULE_BASED: frame->sp = frame->bp + rule.offset; break;
    case RULE_REALIGNED:
        bp_slot = frame->bp;
        if (!load(reach, sp, frame->bp - rule.offset, &frame->sp)) return false;
        break;
    case RULE_SIGNAL: return leave_signal_frame(frame, reach);
    default: return false;
    }
    if (rule.saved_bp) bp_slot = frame->sp - rule.saved_bp * sizeof(uintptr_t);
    return frame->sp > sp && load(reach, sp, frame->sp - sizeof(uintptr_t), &frame->pc) &&
           (!bp_slot || load(reach, sp, bp_slot, &frame->bp));
}

static struct progress begin(struct walk *walk, struct stack_origin origin, struct reach *reach) {
    *walk = (struct walk){.depth = walk->depth, .sites = walk->sites};
    return (struct progress){.walk = walk, .origin = origin, .reach = reach};
}

void walk_by_rules(struct walk *walk, struct stack_origin origin, struct reach *reach) {
    struct progress progress = begin(walk, origin, reach);
    for (struct stack_origin frame = origin; add_frame(&progress, frame.pc, frame.sp);) {
        if (progress.rule.kind == RULE_OTHER) walk_by_libunwind(walk, origin, reach);
        if (!leave_frame(&frame, progress.rule, reach)) return;
    }
}

static void run_libunwind(void *argument) {
    struct progress *progress = argument;
    unwinder_walk(progress->origin, progress->reach, add_frame, progress);
}

void walk_by_libunwind(struct walk *walk, struct stack_origin origin, struct reach *reach) {
    struct progress progress = begin(walk, origin, reach);
    guard_run_aside(run_libunwind, &progress);
}

uintptr_t stack_outermost(struct stack_origin origin, bool interrupted, uintptr_t high) {
    struct reach reach = {.stack = {origin.sp, high}, .confined = true};
    struct walk walk = {.depth = UINT32_MAX};
    origin.pc += interrupted;
    bool entered = guard_begin_reading();
    walk_by_rules(&walk, origin, &reach);
    guard_end_reading(entered);
    return walk.outermost_sp ? walk.outermost_sp : origin.sp;
}
