#include "machine_call_number.h"

#include "arch_context.h"

#include <string.h>

enum { MOVE_TO_EAX = 0xb8, MOVE_LENGTH = 5, CALL = 0xe8, CALL_LENGTH = 5, NUMBERS = 1024 };
enum { PREPARATION_BYTES_MAX = 32, RSP = 4, RSI = 6 };

// The page before the one that is known to be code may not be there.
static const uint8_t *code_before(uintptr_t address, size_t length) {
    return address % PAGE_BYTES < length ? NULL : (const uint8_t *)address - length;
}

// The offset if the code is `mov offset(%rsp), %reg`. Otherwise negative.
static long stack_load_offset(const uint8_t *code, uint8_t reg) {
    const uint8_t load[] = {0x48, 0x8b, (uint8_t)(0x44 | reg << 3), 0x24};
    return memcmp(code, load, sizeof load) == 0 ? (int8_t)code[sizeof load] : -1;
}

static long number_at(uintptr_t address) {
    unsigned long number = *(const unsigned long *)address;
    return number < NUMBERS ? (long)number : CALL_UNKNOWN;
}

// How many bytes the code pushes, or -1 unless it only pushes registers and moves them, and keeps rsi.
static long bytes_pushed(const uint8_t *code, const uint8_t *end) {
    long pushed = 0;
    while (code < end) {
        bool is_extended = code[0] == 0x41;
        if ((code[is_extended] & 0xf8) == 0x50) {
            pushed += 8;
            code += 1 + is_extended;
            continue;
        }
        if ((code[0] & 0xfa) != 0x48 || code[1] != 0x89 || code[2] < 0xc0) return -1;
        int target = (code[0] & 1) << 3 | (code[2] & 7);
        if (target == RSI || target == RSP) return -1;
        code += 3;
    }
    return code == end ? pushed : -1;
}

// Since 2.41, glibc makes every call that can be cancelled in one function, which gets the number in rsi.
// Its caller has it on the stack still.
static long number_of_cancellable_call(uintptr_t sp) {
    const uint8_t *call = code_before(*(const uintptr_t *)sp, CALL_LENGTH + PREPARATION_BYTES_MAX);
    if (!call || *(call += PREPARATION_BYTES_MAX) != CALL) return CALL_UNKNOWN;
    for (const uint8_t *load = call - PREPARATION_BYTES_MAX; load <= call - MOVE_LENGTH; load++) {
        long offset = stack_load_offset(load, RSI);
        long pushed = offset < 0 ? -1 : bytes_pushed(load + MOVE_LENGTH, call);
        if (pushed >= 0) return number_at(sp + sizeof sp + (uintptr_t)(pushed + offset));
    }
    return CALL_UNKNOWN;
}

bool call_instruction_is_cancellable(uintptr_t instruction) {
    // mov 16(%rsp), %r9; mov %r11, 8(%rsp)
    static const uint8_t cancellable[] = {0x4c, 0x8b, 0x4c, 0x24, 0x10, 0x4c, 0x89, 0x5c, 0x24, 0x08};
    const uint8_t *code = code_before(instruction, sizeof cancellable);
    return code && memcmp(code, cancellable, sizeof cancellable) == 0;
}

long call_number_before(uintptr_t instruction, uintptr_t sp) {
    static const uint8_t clear_eax[] = {0x31, 0xc0};

    const uint8_t *code = code_before(instruction, MOVE_LENGTH);
    if (!code) return CALL_UNKNOWN;
    if (code[0] == MOVE_TO_EAX && !code[3] && !code[4]) return code[1] | code[2] << 8;
    if (memcmp(code + MOVE_LENGTH - sizeof clear_eax, clear_eax, sizeof clear_eax) == 0) return 0;
    long offset = stack_load_offset(code, 0);
    if (offset >= 0) return number_at(sp + (uintptr_t)offset);
    return call_instruction_is_cancellable(instruction) ? number_of_cancellable_call(sp) : CALL_UNKNOWN;
}
