// Gives each return address a rule and a location: a small number for its module and offset, which outlives
// dlclose.
#pragma once

#include "arch_rule.h"
#include "format/leaks_file.h"
#include "prelude/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

struct rule_slot {
    _Atomic uintptr_t pc;
    _Atomic uint64_t rule;
};

// Open addressing. Read without the lock.
struct rule_table {
    size_t mask;
    struct rule_slot *slots;
};
extern HIDDEN const struct rule_table *_Atomic locations_rules;

// Goes up when whatever was derived from rules must be dropped. Never 0.
extern HIDDEN _Atomic uint64_t locations_epoch;

ALWAYS_INLINE size_t locations_first_slot(uintptr_t pc) {
    return pc * 0x9e3779b97f4a7c15U >> 36;
}

// RULE_UNKNOWN unless it has been learned.
ALWAYS_INLINE struct rule locations_find(const struct rule_table *table, uintptr_t pc) {
    for (size_t at = locations_first_slot(pc);; at++) {
        struct rule_slot *slot = &table->slots[at & table->mask];
        uintptr_t key = atomic_load_explicit(&slot->pc, memory_order_acquire);
        if (LIKELY(key == pc)) return (struct rule){atomic_load_explicit(&slot->rule, memory_order_relaxed)};
        if (!key) return (struct rule){0};
    }
}

// ---- With the lock ----

// Finds the rule, or learns it. RULE_UNKNOWN if memory is short.
struct rule locations_learn(uintptr_t pc);
leaks_address locations_address(uint32_t location);
void locations_forget_unloaded(void);
