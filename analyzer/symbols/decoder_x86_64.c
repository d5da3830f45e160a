#include "symbols/decoder.h"

#include <elf.h>
#include <string.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    JUMP_SHORT = 0xeb,
    JUMP_IF_SHORT = 0x70, // with the condition in the low four bits
    TWO_BYTES = 0x0f,
    JUMP_IF = 0x80, // after TWO_BYTES, likewise
    INDIRECT = 0xff,
    CALL_SLOT = 0x15, // after INDIRECT
    JUMP_SLOT = 0x25, // likewise
    BOUND_PREFIX = 0xf2,
    CONDITION_MASK = 0x0f,
};
#define END_BRANCH "\xf3\x0f\x1e\xfa"
enum { DISPLACEMENT_SIZE = 4, LONGEST = 2 + DISPLACEMENT_SIZE };

// Where the instruction that ends at offset `end` points, given that it ends with a displacement.
static uint64_t displaced(const struct code *code, uint64_t end) {
    int32_t displacement = 0;
    memcpy(&displacement, code->bytes + end - DISPLACEMENT_SIZE, DISPLACEMENT_SIZE);
    return code->start + end + (uint64_t)(int64_t)displacement;
}

static struct target call_before(const struct code *code, uint64_t end) {
    if (end < LONGEST) return (struct target){0};
    const uint8_t *bytes = code->bytes + end - LONGEST;
    if (bytes[1] == CALL) return (struct target){TARGET_DIRECT, displaced(code, end)};
    if (bytes[0] == INDIRECT && bytes[1] == CALL_SLOT)
        return (struct target){TARGET_IN_SLOT, displaced(code, end)};
    return (struct target){0};
}

static struct target jump_at(const struct code *code, uint64_t at) {
    const uint8_t *bytes = code->bytes + at;
    uint64_t left = code->size - at;
    if (left >= 2 && (bytes[0] == JUMP_SHORT || (bytes[0] & ~CONDITION_MASK) == JUMP_IF_SHORT))
        return (struct target){TARGET_DIRECT, code->start + at + 2 + (uint64_t)(int64_t)(int8_t)bytes[1]};
    if (left >= 1 + DISPLACEMENT_SIZE && bytes[0] == JUMP)
        return (struct target){TARGET_DIRECT, displaced(code, at + 1 + DISPLACEMENT_SIZE)};
    if (left >= LONGEST && bytes[0] == TWO_BYTES && (bytes[1] & ~CONDITION_MASK) == JUMP_IF)
        return (struct target){TARGET_DIRECT, displaced(code, at + LONGEST)};
    if (left >= LONGEST && bytes[0] == INDIRECT && bytes[1] == JUMP_SLOT)
        return (struct target){TARGET_IN_SLOT, displaced(code, at + LONGEST)};
    return (struct target){0};
}

static struct target stub_at(const struct code *code, uint64_t at) {
    if (code->size - at < LONGEST) return (struct target){0};
    if (memcmp(code->bytes + at, END_BRANCH, strlen(END_BRANCH)) == 0) at += strlen(END_BRANCH);
    return jump_at(code, at + (code->bytes[at] == BOUND_PREFIX));
}

const struct decoder decoder_x86_64 = {
    .machine = EM_X86_64,
    .plt_relocation = R_X86_64_JUMP_SLOT,
    .got_relocation = R_X86_64_GLOB_DAT,
    .alignment = 1,
    .call = call_before,
    .jump = jump_at,
    .stub = stub_at,
};
