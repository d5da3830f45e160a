// For arch_rule.h alone.
#pragma once

enum { RULE_MAY_RISE = 0 };

#define RULE_REGISTER_PC UNW_X86_64_RIP
#define RULE_REGISTER_SP UNW_X86_64_RSP
#define RULE_REGISTER_BP UNW_X86_64_RBP

static inline uintptr_t rule_offset(struct rule rule) {
    return (uint32_t)rule.bits;
}

static inline uintptr_t rule_rise(struct rule rule) {
    (void)rule;
    return 0;
}

static inline uintptr_t return_address_plain(uintptr_t word) {
    return word;
}
