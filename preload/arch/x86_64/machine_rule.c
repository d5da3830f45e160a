#include "arch_rule.h"

#include <string.h>

static bool is_offset(uintptr_t distance) {
    return distance && distance <= INT32_MAX && distance % sizeof(uintptr_t) == 0;
}

struct rule rule_deduce(struct stack_origin caller) {
    const struct rule other = rule_make(RULE_OTHER, 0, 0);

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

// It loads the number of rt_sigreturn into rax or eax, and makes the call.
bool rule_code_ends_signal(uintptr_t pc) {
    return memcmp((const void *)pc, "\x48\xc7\xc0\x0f\0\0\0\x0f", 8) == 0 ||
           memcmp((const void *)pc, "\xb8\x0f\0\0\0\x0f\x05", 7) == 0;
}
