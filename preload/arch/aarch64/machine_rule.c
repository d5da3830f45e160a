#include "arch_rule.h"

#include "arch_context.h"

#include <string.h>

static bool is_distance(uintptr_t bytes) {
    return bytes / sizeof bytes <= UINT16_MAX && bytes % sizeof bytes == 0;
}

struct rule rule_deduce(struct stack_origin caller) {
    const struct rule other = rule_make(RULE_OTHER, 0, 0);
    bool is_in_link = caller.pc == FAKE_LINK;
    uintptr_t anchor = is_in_link ? FAKE_SP : caller.pc - FAKE_LOADED + sizeof anchor;
    enum rule_kind kind = is_distance(anchor - FAKE_SP) ? RULE_FIXED : RULE_BASED;
    uintptr_t offset = anchor - (kind == RULE_FIXED ? FAKE_SP : FAKE_BP);
    uintptr_t rise = caller.sp - anchor;
    if (!is_distance(offset) || !is_distance(rise) || (!offset && !is_in_link)) return other;
    uint32_t distances = (uint32_t)(rise / sizeof rise << RULE_RISE_SHIFT | offset / sizeof offset);
    if (caller.bp == FAKE_BP) return rule_make(kind, distances, 0);
    uintptr_t saved_bp = anchor + FAKE_LOADED - caller.bp;
    if (!saved_bp || !is_distance(saved_bp) || saved_bp > MIN(offset, (uintptr_t)RULE_SAVED_BP_MAX))
        return other;
    return rule_make(kind, distances, saved_bp);
}

bool rule_code_ends_signal(uintptr_t pc) {
    return memcmp((const void *)pc, (const void *)(uintptr_t)signal_frame_return, 2 * sizeof(uint32_t)) == 0;
}
