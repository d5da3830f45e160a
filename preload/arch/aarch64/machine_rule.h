// For arch_rule.h alone.
#pragma once

// The offset and the rise have half of the distances each, and count in words.
enum { RULE_MAY_RISE = 1, RULE_RISE_SHIFT = 16 };

#define RULE_REGISTER_PC UNW_AARCH64_PC
#define RULE_REGISTER_SP UNW_AARCH64_SP
#define RULE_REGISTER_BP UNW_AARCH64_X29
#define RULE_REGISTER_LINK UNW_AARCH64_X30

static inline uintptr_t rule_offset(struct rule rule) {
    return (uint16_t)rule.bits * sizeof(uintptr_t);
}

static inline uintptr_t rule_rise(struct rule rule) {
    return (uint16_t)(rule.bits >> RULE_RISE_SHIFT) * sizeof(uintptr_t);
}

// The instruction is xpaclri, which does nothing on a processor that does not sign.
static inline uintptr_t return_address_plain(uintptr_t word) {
    register uintptr_t link __asm__("x30") = word;
    __asm__("hint 7" : "+r"(link));
    return link;
}
