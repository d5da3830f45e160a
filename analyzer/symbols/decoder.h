// Reads the calls and jumps of one instruction set. A recording may come from another machine, so every
// decoder is built on every host.
#pragma once

#include <stdint.h>

struct code {
    uint64_t start;
    uint64_t size;
    const uint8_t *bytes;
};

struct target {
    enum { TARGET_UNKNOWN, TARGET_DIRECT, TARGET_IN_SLOT } kind;
    uint64_t address; // of the target, or of the word that holds it
};

// Each function gives TARGET_UNKNOWN for any other instruction, and reads nothing outside `code`.
struct decoder {
    uint16_t machine;                        // as in the ELF header
    uint32_t plt_relocation, got_relocation; // the types that put a function's address in a slot
    unsigned alignment;                      // of instructions
    struct target (*call)(const struct code *code, uint64_t end); // the one that ends at this offset
    struct target (*jump)(const struct code *code, uint64_t at);  // the one that starts at this offset
    struct target (*stub)(const struct code *code, uint64_t at);  // the jump of the PLT entry there
};

extern const struct decoder decoder_x86_64;
extern const struct decoder decoder_aarch64;
