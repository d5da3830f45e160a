#include "arch_rule.h"

#include "arch_context.h"

static bool is_offset(uintptr_t distance) {
    return distance && distance <= INT32_MAX && distance % sizeof(uintptr_t) == 0;
}

struct rule rule_deduce(struct stack_origin caller) {
    const struct rule other = rule_make(RULE_OTHER, 0, 0);
    struct stack_origin in_context = context_origin_slots(FAKE_SP + FAKE_LOADED);
    if (caller.pc == in_context.pc && caller.sp == in_context.sp && caller.bp == in_context.bp)
        return rule_make(RULE_SIGNAL, 0, 0);
    if (caller.pc != caller.sp - sizeof(uintptr_t) + FAKE_LOADED) return other;
    uintptr_t below_bp = FAKE_BP + FAKE_LOADED - caller.sp;
    if (is_offset(below_bp) && caller.bp == FAKE_BP + FAKE_LOADED)
        return rule_make(RULE_REALIGNED, (uint32_t)below_bp, 0);

    enum rule_kind kind = is_offset(caller.sp - FAKE_SP) ? RULE_FIXED : RULE_BASED;
    uintptr_t offset = caller.sp - (kind == RULE_FIXED ? FAKE_SP : FAKE_BP);
    if (!is_offset(offset)) return other;
    if (caller.bp == FAKE_BP) return rule_make(kind, (uint32_t)offset, 0);
    uintptr_t saved_bp = caller.sp + FAKE_LOADED - caller.bp;
    if (!is_offset(saved_bp) || saved_bp > MIN(offset, (uintptr_t)RULE_SAVED_BP_MAX)) return other;
    return rule_make(kind, (uint32_t)offset, saved_bp);
}

// libc's tables cover its own.
bool rule_code_ends_signal(uintptr_t pc) {
    return pc == (uintptr_t)signal_frame_return;
}
