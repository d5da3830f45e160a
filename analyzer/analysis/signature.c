#include "analysis/signature.h"

#include "read/interned.h"
#include "symbols/calls.h"

#include <string.h>

static void add_name(struct call_chain *chain, const char *name, bool gap) {
    for (unsigned i = 0; i < chain->length; i++) {
        if (chain->names[i] != name) continue;
        // A split function is seen twice in a row, and either part may hide more.
        if (i == chain->length - 1) chain->gaps |= (uint32_t)gap << i;
        return;
    }
    if (chain->length == CALL_CHAIN_MAX) return;
    chain->gaps |= (uint32_t)gap << chain->length;
    chain->names[chain->length++] = name;
}

// "[libz]" for libz.so.1.2.13.
static void add_module(struct call_chain *chain, const struct module *module) {
    const char *version = strstr(module->name, ".so");
    int length = (int)(version ? (size_t)(version - module->name) : strlen(module->name));
    g_autofree char *name = g_strdup_printf("[%.*s]", length, module->name);
    add_name(chain, interned(name), false);
}

static void add_functions(struct call_chain *chain, struct calls *calls, const struct process *process,
                          const struct stack *stack) {
    const struct frame *callee = NULL;
    bool gap = false;
    for (uint32_t i = 0; i < stack->count && chain->length < CALL_CHAIN_MAX; i++) {
        const struct frame *caller = stack->frames[i];
        if (caller->is_inlined) continue;
        const struct call_step *step =
            calls_step(calls, process, caller, callee, stack_allocator_symbol(stack), i >= stack->shown);
        for (unsigned j = 0; j < step->count; j++) {
            add_name(chain, step->names[j], gap || step->gaps >> j & 1);
            gap = false;
        }
        gap = gap || step->gap_after;
        if (i >= stack->shown) break;
        callee = caller;
    }
}

static bool starts_unnamed(const struct stack *stack) {
    for (uint32_t i = stack->shown; i-- > 0;)
        if (!stack->frames[i]->module->is_system && !stack->frames[i]->module->is_runtime)
            return !stack->frames[i]->function;
    return true;
}

void signature_of(struct signature *signature, struct symbolizer *symbolizer, const struct process *process,
                  const struct stack *stack) {
    struct call_chain *chain = &signature->chain;
    *chain = (struct call_chain){.names = signature->names};
    add_functions(chain, symbolizer_calls(symbolizer), process, stack);
    signature->is_nameless = chain->length == 0 || starts_unnamed(stack);
    if (!signature->is_nameless) return;

    const struct module *last = NULL;
    for (uint32_t i = 0; i < stack->shown; i++) {
        const struct module *module = stack->frames[i]->module;
        if (module != last && !module->is_runtime) add_module(chain, module);
        last = module;
    }
    if (chain->length == 0) add_name(chain, interned("[runtime]"), false);
}

// FNV-1a.
static uint64_t hash_byte(uint64_t hash, uint8_t byte) {
    return ((hash ? hash : 0xcbf29ce484222325U) ^ byte) * 0x100000001b3U;
}

uint64_t signature_hash_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = hash_byte(hash, (uint8_t)*text);
    return hash_byte(hash, 0);
}

uint64_t signature_hash_number(uint64_t hash, uint64_t number) {
    for (size_t i = 0; i < sizeof number; i++, number >>= CHAR_BIT) hash = hash_byte(hash, (uint8_t)number);
    return hash;
}
