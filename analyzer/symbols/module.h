// One binary of one build. Its files are opened, and its tables made, when they are first needed.
#pragma once

#include "symbols/finder.h"
#include "symbols/names.h"
#include "symbols/symbol_table.h"
#include "symbols/symbolizer.h"

// What all modules of a symbolizer share.
struct module_context {
    struct finder *finder;
    struct names *names;
    bool libc_lines;
};

// `time_ns` is when a process had it loaded: a file without a build id must be no younger.
struct module *module_new(const struct module_context *context, const char *path, const char *build_id,
                          uint64_t time_ns);
void module_free(struct module *module);

// Maps the binary, and reads no more than its build id.
void module_hold(const struct module *module);
// Likewise, from a process that has it loaded.
void module_hold_running(const struct module *module, struct process_root *root);
// Where the paths in its debug data lead: a container's root, or NULL for ours.
const struct process_root *module_source_root(const struct module *module);

// The file with the code, or NULL.
Elf *module_binary(const struct module *module);
// The separate file that has the full symbol table, or NULL.
Elf *module_separate_symbols(const struct module *module);
bool module_symbol_at(const struct module *module, enum symbol_kind kind, uint64_t address,
                      struct symbol *found);
const struct location *module_locate(const struct module *module, uint64_t address);
