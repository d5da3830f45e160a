// How to get from a frame that is making a call to its caller's frame.
//
// The caller's stack pointer is called the CFA, as in DWARF. A frame's anchor is the address just above its
// return address. Where calls push that, the anchor is the CFA. Elsewhere the CFA lies higher, by the frame's
// rise.
#pragma once

#include "arch_frame.h"

enum rule_kind {
    RULE_UNKNOWN,
    RULE_FIXED,     // the anchor is sp + offset; with offset 0, the return address is still in its register
    RULE_BASED,     // the anchor is bp + offset
    RULE_REALIGNED, // the anchor is stored at bp - offset, and the caller's bp at bp
    RULE_SIGNAL,    // a signal's frame lies at sp
    RULE_LAST,      // the outermost frame, or code without unwind tables
    RULE_OTHER,     // only libunwind can follow it
    RULE_CHAINED,   // it has no tables, but bp leads to the caller's bp and the return address, perhaps on
                    // another stack
};

enum { RULE_KIND_MASK = 7, RULE_SAVED_BP_MAX = 248, LOCATION_BITS = 24 };

// One word, to be read atomically. From the top: location, saved bp, kind, distances.
// Bit fields would do, but gcc rebuilds the word for each one that it reads.
struct rule {
    uint64_t bits;
};

// It defines RULE_REGISTER_*, which are libunwind's numbers, and RULE_MAY_RISE.
#include "machine_rule.h"

#include <stdbool.h>

// The offset and the rise are packed as the architecture needs.
static inline uintptr_t rule_offset(struct rule rule);
static inline uintptr_t rule_rise(struct rule rule);

// A return address on the stack may have a signature in its top bits.
static inline uintptr_t return_address_plain(uintptr_t word);

// `saved_bp` is a multiple of eight.
static inline struct rule rule_make(enum rule_kind kind, uint32_t distances, uintptr_t saved_bp) {
    return (struct rule){(saved_bp | kind) << 32 | distances};
}

static inline struct rule rule_with_location(struct rule rule, uint32_t location) {
    return (struct rule){rule.bits | (uint64_t)location << (64 - LOCATION_BITS)};
}

static inline enum rule_kind rule_kind(struct rule rule) {
    return (enum rule_kind)(rule.bits >> 32 & RULE_KIND_MASK);
}

// The caller's bp lies this many bytes below the anchor. 0 if it is still in bp.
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
static const uintptr_t FAKE_SP = 0x1000000000000fffU, FAKE_BP = 0x2000000000000fffU,
                       FAKE_LINK = 0x3000000000000fffU;
static const uintptr_t FAKE_LOADED = 0x4000000000000000U; // added to a made-up address, gives its content

// The rule that led from those registers to these.
struct rule rule_deduce(struct stack_origin caller);

// True if the pc is where a handler returns to. Its eight bytes are readable.
bool rule_code_ends_signal(uintptr_t pc);
