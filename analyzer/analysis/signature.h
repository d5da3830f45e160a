// What stays of a stack from one build to the next: the names of the user's functions.
//
// Inlined and tail-called functions are among them. A recursive one counts once. Lines, addresses, the
// allocator and the insides of the system's libraries are not.
#pragma once

#include "analysis/stack.h"
#include "read/baseline_file.h"

struct signature {
    const char *names[CALL_CHAIN_MAX];
    struct call_chain chain; // points into `names`
    // The program is stripped or is the system's, so its modules stand in for functions. Only addresses
    // tell such stacks apart.
    bool is_nameless;
};

// `process` is any that has this stack.
void signature_of(struct signature *signature, struct symbolizer *symbolizer, const struct process *process,
                  const struct stack *stack);

// These hashes start from 0, and are the same on any machine and in every release.
uint64_t signature_hash_text(uint64_t hash, const char *text);
uint64_t signature_hash_number(uint64_t hash, uint64_t number);
