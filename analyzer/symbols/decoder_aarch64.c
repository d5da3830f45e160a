#include "symbols/decoder.h"

#include <elf.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { WIDTH = 4, SLOT_SIZE = 8, ADRP_SHIFT = 12, FIRST_CALLEE_SAVED = 19, LINK_REGISTER = 30 };
// In instructions. The longest stub is bti, adrp, ldr, add, autia1716, br.
enum { STUB_MAX = 6, LOOK_BACK_MAX = 64 };

struct pattern {
    uint32_t mask, bits;
};

static const struct pattern B = {0xfc000000, 0x14000000};
static const struct pattern BL = {0xfc000000, 0x94000000};
static const struct pattern B_COND = {0xff000000, 0x54000000};
static const struct pattern CBZ_CBNZ = {0x7e000000, 0x34000000};
static const struct pattern TBZ_TBNZ = {0x7e000000, 0x36000000};
static const struct pattern BR = {0xfffffc1f, 0xd61f0000};
static const struct pattern BLR = {0xfffffc1f, 0xd63f0000};
static const struct pattern ADR = {0x9f000000, 0x10000000};
static const struct pattern ADRP = {0x9f000000, 0x90000000};
static const struct pattern LDR = {0xffc00000, 0xf9400000}; // 64 bits, at an unsigned offset
static const struct pattern MOV = {0xffe0ffe0, 0xaa0003e0}; // 64 bits, from a register
// Classes of instructions.
static const struct pattern TO_REGISTER = {0xfe000000, 0xd6000000};   // br, blr, ret, and their signed forms
static const struct pattern CALL_REGISTER = {0xfee00000, 0xd6200000}; // blr, likewise
static const struct pattern STORE = {0x3ac00000, 0x38000000};
static const struct pattern STORE_PAIR = {0x3a400000, 0x28000000};
static const struct pattern LOAD_PAIR = {0x3e400000, 0x28400000};
static const struct pattern VECTOR_MEMORY = {0x0e000000, 0x0c000000};

static bool is(uint32_t instruction, struct pattern pattern) {
    return (instruction & pattern.mask) == pattern.bits;
}

static uint32_t instruction_at(const struct code *code, uint64_t at) {
    uint32_t instruction = 0;
    memcpy(&instruction, code->bytes + at, WIDTH);
    return GUINT32_FROM_LE(instruction);
}

static uint32_t field(uint32_t instruction, unsigned lowest, unsigned bits) {
    return instruction >> lowest & ((1U << bits) - 1);
}

static uint64_t signed_field(uint32_t instruction, unsigned lowest, unsigned bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (field(instruction, lowest, bits) ^ sign) - sign;
}

// The registers, by the names that Arm's manual gives to their fields.
static unsigned rd(uint32_t instruction) {
    return field(instruction, 0, 5);
}

static unsigned rn(uint32_t instruction) {
    return field(instruction, 5, 5);
}

static unsigned rt2(uint32_t instruction) {
    return field(instruction, 10, 5);
}

static unsigned rm(uint32_t instruction) {
    return field(instruction, 16, 5);
}

static bool is_conditional(uint32_t instruction) {
    return is(instruction, B_COND) || is(instruction, CBZ_CBNZ) || is(instruction, TBZ_TBNZ);
}

// Whether the register may hold something else in the next instruction. After a jump any may, since that
// instruction is reached from elsewhere.
static bool may_change(uint32_t instruction, unsigned reg) {
    if (is(instruction, BL) || is(instruction, CALL_REGISTER))
        return reg < FIRST_CALLEE_SAVED || reg == LINK_REGISTER;
    if (is(instruction, B) || is(instruction, TO_REGISTER)) return true;
    if (is_conditional(instruction) || is(instruction, STORE) || is(instruction, STORE_PAIR) ||
        is(instruction, VECTOR_MEMORY))
        return false;
    return rd(instruction) == reg || (is(instruction, LOAD_PAIR) && rt2(instruction) == reg);
}

// Moves `at` back to the instruction that made the register's value, through any copies, and returns it.
// 0, which is no instruction, if it does not lie at `first` or later.
static uint32_t find_origin(const struct code *code, uint64_t first, uint64_t *at, unsigned reg) {
    while (*at >= first + WIDTH) {
        *at -= WIDTH;
        uint32_t instruction = instruction_at(code, *at);
        if (!may_change(instruction, reg)) continue;
        if (!is(instruction, MOV)) return instruction;
        reg = rm(instruction);
    }
    return 0;
}

// No branch reads memory. A PLT stub, or code built with -fno-plt, gets the slot's page with adrp and its
// content with ldr, and then branches to that register. The compiler may put other instructions in between.
static struct target through_register(const struct code *code, uint64_t at) {
    uint64_t first = at - MIN(at, LOOK_BACK_MAX * WIDTH);
    uint32_t load = find_origin(code, first, &at, rn(instruction_at(code, at)));
    if (!is(load, LDR)) return (struct target){0};
    uint32_t page = find_origin(code, first, &at, rn(load));
    uint64_t distance = signed_field(page, 5, 19) << 2 | field(page, 29, 2);
    uint64_t here = code->start + at;
    uint64_t offset = (uint64_t)field(load, 10, 12) * SLOT_SIZE;
    if (is(page, ADRP))
        return (struct target){TARGET_IN_SLOT, (((here >> ADRP_SHIFT) + distance) << ADRP_SHIFT) + offset};
    // The linker turns some adrp into adr, to avoid an erratum of the Cortex-A53.
    return is(page, ADR) ? (struct target){TARGET_IN_SLOT, here + distance + offset} : (struct target){0};
}

static struct target relative(const struct code *code, uint64_t at, unsigned lowest, unsigned bits) {
    uint64_t distance = signed_field(instruction_at(code, at), lowest, bits) * WIDTH;
    return (struct target){TARGET_DIRECT, code->start + at + distance};
}

static struct target call_before(const struct code *code, uint64_t end) {
    if (end < WIDTH || end % WIDTH != 0) return (struct target){0};
    uint32_t instruction = instruction_at(code, end - WIDTH);
    if (is(instruction, BL)) return relative(code, end - WIDTH, 0, 26);
    return is(instruction, BLR) ? through_register(code, end - WIDTH) : (struct target){0};
}

static struct target jump_at(const struct code *code, uint64_t at) {
    if (code->size - at < WIDTH) return (struct target){0};
    uint32_t instruction = instruction_at(code, at);
    if (is(instruction, B)) return relative(code, at, 0, 26);
    if (is_conditional(instruction)) return relative(code, at, 5, is(instruction, TBZ_TBNZ) ? 14 : 19);
    return is(instruction, BR) ? through_register(code, at) : (struct target){0};
}

static struct target stub_at(const struct code *code, uint64_t at) {
    uint64_t end = MIN(code->size, at + STUB_MAX * WIDTH);
    for (; at + WIDTH <= end; at += WIDTH)
        if (is(instruction_at(code, at), BR)) return through_register(code, at);
    return (struct target){0};
}

const struct decoder decoder_aarch64 = {
    .machine = EM_AARCH64,
    .plt_relocation = R_AARCH64_JUMP_SLOT,
    .got_relocation = R_AARCH64_GLOB_DAT,
    .alignment = WIDTH,
    .call = call_before,
    .jump = jump_at,
    .stub = stub_at,
};
