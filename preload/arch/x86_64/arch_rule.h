// How to get from a frame that is making a call to its caller's frame.
//
// The caller's stack pointer is called the CFA, as in DWARF. The return address lies just below it.
#pragma once

#include "arch_frame.h"

enum rule_kind {
    RULE_UNKNOWN,
    RULE_FIXED,     // the CFA is sp + offset
    RULE_BASED,     // the CFA is bp + offset
    RULE_REALIGNED, // the CFA is stored at bp - offset, and the caller's bp at bp
    RULE_SIGNAL,    // a ucontext_t lies at sp
    RULE_LAST,      // the outermost frame, or code without unwind tables
    RULE_OTHER,     // only libunwind can follow it
    RULE_CHAINED,   // it has no tables, but bp leads to the caller's bp and the return address, perhaps on
                    // another stack
};

enum { RULE_KIND_MASK = 7, RULE_SAVED_BP_MAX = 248, LOCATION_BITS = 24 };

// One word, to be read atomically. From the top: location, saved bp, kind, offset.
// Bit fields would do, but gcc rebuilds the word for each one that it reads.
struct rule {
    uint64_t bits;
};

// `offset` and `saved_bp` are multiples of eight.
static inline struct rule rule_make(enum rule_kind kind, uint32_t offset, uintptr_t saved_bp) {
    return (struct rule){(saved_bp | kind) << 32 | offset};
}

static inline struct rule rule_with_location(struct rule rule, uint32_t location) {
    return (struct rule){rule.bits | (uint64_t)location << (64 - LOCATION_BITS)};
}

static inline enum rule_kind rule_kind(struct rule rule) {
    return (enum rule_kind)(rule.bits >> 32 & RULE_KIND_MASK);
}

static inline uintptr_t rule_offset(struct rule rule) {
    return (uint32_t)rule.bits;
}

// The caller's bp lies this many bytes below the CFA. 0 if it is still in bp.
static inline uintptr_t rule_saved_bp(struct rule rule) {
    return rule.bits >> 32 & RULE_SAVED_BP_MAX;
}

// The number of this place in the code. 0 in the library's own, whose frames are left out.
static inline uint32_t rule_location(struct rule rule) {
    return (uint32_t)(rule.bits >> (64 - LOCATION_BITS));
}

// A rule is learned by having libunwind step once from made-up registers, and seeing what the results were
// made from. None is a valid address. They are odd, so that a rule that rounds them does not pass for a plain
// offset.
static const uintptr_t FAKE_SP = 0x1000000000000fffU, FAKE_BP = 0x2000000000000fffU;
static const uintptr_t FAKE_LOADED = 0x4000000000000000U; // added to a made-up address, gives its content

// The rule that led from those registers to these.
struct rule rule_deduce(struct stack_origin caller);

// libunwind's numbers for the registers of a stack_origin.
#define RULE_REGISTER_PC UNW_X86_64_RIP
#define RULE_REGISTER_SP UNW_X86_64_RSP
#define RULE_REGISTER_BP UNW_X86_64_RBP
