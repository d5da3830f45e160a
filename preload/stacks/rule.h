// How to get from a frame that is making a call to its caller's frame.
//
// The caller's stack pointer is called the CFA, as in DWARF. The return address lies just below it.
#pragma once

#include <stdint.h>

enum rule_kind {
    RULE_UNKNOWN,
    RULE_FIXED,     // the CFA is sp + offset
    RULE_BASED,     // the CFA is bp + offset
    RULE_REALIGNED, // the CFA is stored at bp - offset, and the caller's bp at bp
    RULE_SIGNAL,    // a ucontext_t lies at sp
    RULE_LAST,      // the outermost frame, or code without unwind tables
    RULE_OTHER,     // only libunwind can follow it
};

enum { RULE_SAVED_BP_MAX = 31, SITE_BITS = 24 };

struct rule {
    _Alignas(8) uint32_t offset;
    uint32_t kind : 3;
    uint32_t saved_bp : 5;     // the caller's bp is this many words below the CFA; 0 if it is still in bp
    uint32_t site : SITE_BITS; // the number of this place in the code; 0 in the library's own
};
