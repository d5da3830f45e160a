// Reads where a binary's calls and jumps lead. For a machine without a decoder, every target is unknown.
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct branch {
    uint64_t from;      // inside the instruction
    uint64_t to;        // if it stays in the binary
    const char *import; // the symbol, if it goes through the PLT or GOT; else NULL
    bool to_runtime;    // that symbol is one of glibc, libstdc++ or libgcc
};

struct branches;

// `symbols` has the symbol table of a stripped binary. Either may be NULL.
struct branches *branches_new(Elf *binary, Elf *symbols);
void branches_free(struct branches *branches);

// The call whose last byte is at `address`. False if it goes through a pointer.
bool branches_call(const struct branches *branches, uint64_t address, struct branch *call);

// The jumps (struct branch) that leave a function. On x86-64, where instructions are not told
// apart, some are spurious.
GArray *branches_leaving(const struct branches *branches, uint64_t start, uint64_t size);

// The address of a function that the binary exports, or of its main; else 0.
uint64_t branches_entry(const struct branches *branches, const char *symbol);
