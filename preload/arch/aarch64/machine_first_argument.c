#include "machine_first_argument.h"

enum { PREPARATION_MAX = 10, SP = 31 };

// The few kinds of instruction with which libc fills the registers of a call.
static const struct form {
    uint32_t mask, bits;
    enum { CONSTANT, MOVE, EXTEND, ADD, LOAD, LOAD_SIGNED, LOAD_PAIR } kind;
} forms[] = {
    {0x7fe00000, 0x52800000, CONSTANT},    // mov rd, imm16
    {0x7fe0ffe0, 0x2a0003e0, MOVE},        // mov rd, rm
    {0xfffffc00, 0x93407c00, EXTEND},      // sxtw xd, wn
    {0xffc00000, 0x91000000, ADD},         // add xd, xn|sp, imm12
    {0xbfc003e0, 0xb94003e0, LOAD},        // ldr rt, [sp, imm12]
    {0xffc003e0, 0xb98003e0, LOAD_SIGNED}, // ldrsw xt, [sp, imm12]
    {0xffe003e0, 0xa94003e0, LOAD_PAIR},   // ldp xt, xt2, [sp, imm6]
};

static uint32_t field(uint32_t word, unsigned shift, unsigned bits) {
    return word >> shift & ((1U << bits) - 1);
}

static const struct form *form_of(uint32_t word) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if ((word & forms[i].mask) == forms[i].bits) return &forms[i];
    return NULL;
}

// What the instruction gave x0. `changed` has a bit for each register that was written since.
static long value_of(uint32_t word, const struct form *form, const unsigned long long *registers,
                     uintptr_t sp, uint32_t changed) {
    bool is_wide = word >> (form->kind == LOAD ? 30 : 31) & 1;
    uint32_t source = field(word, form->kind == MOVE ? 16 : 5, 5);
    uintptr_t immediate = field(word, 10, 12);
    const char *stack = (const char *)sp;
    if (form->kind == CONSTANT) return field(word, 5, 16);
    if (form->kind == MOVE && source == SP) return 0; // which here names the zero register
    if (changed >> source & 1) return CALL_UNKNOWN;
    uint64_t value = source == SP ? sp : registers[source];
    switch (form->kind) {
    case MOVE: return is_wide ? (long)value : (uint32_t)value;
    case EXTEND: return (int)value;
    case ADD: return (long)(value + immediate);
    case LOAD: return is_wide ? ((const long *)stack)[immediate] : ((const uint32_t *)stack)[immediate];
    case LOAD_SIGNED: return ((const int *)stack)[immediate];
    default: return ((const long *)stack)[field(word, 15, 6) + (field(word, 0, 5) != 0)];
    }
}

// The page before the one that is known to be code may not be there.
long call_first_argument_before(const uint32_t *instruction, const unsigned long long *registers,
                                uintptr_t sp) {
    uint32_t changed = 1;
    for (int i = 0; i < PREPARATION_MAX && (uintptr_t)instruction % PAGE_BYTES_MIN; i++) {
        uint32_t word = *--instruction;
        const struct form *form = form_of(word);
        if (!form) break;
        uint32_t written = 1U << field(word, 0, 5) | (form->kind == LOAD_PAIR ? 1U << field(word, 10, 5) : 0);
        if (written & 1) return value_of(word, form, registers, sp, changed);
        changed |= written;
    }
    return CALL_UNKNOWN;
}
