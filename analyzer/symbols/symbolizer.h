// Turns addresses into functions, lines and variables. A module is opened when first asked about, and only
// once however many processes loaded it. All that is returned lives as long as the symbolizer.
// Strings are the bytes that the binaries hold, and need not be UTF-8.
#pragma once

#include "read/recording.h"
#include "symbols/process_root.h"

struct module {
    const char *path;     // as the process saw it; "" for code that is in no file
    const char *name;     // the last part of the path; "?" for code that is in no file
    const char *build_id; // in hex; "" if it has none
    bool is_system;       // installed by the distribution: in /usr/lib, /usr/bin and the like
    bool is_runtime;      // glibc, its loader, libstdc++, libc++ or libgcc
    // What could not be read of all that was asked about, as words that follow "which"; or NULL. Either why
    // it has no symbols ("has changed since the run", "was not found"), or what `is_partly_read` means.
    const char *problem;
    bool is_partly_read; // its file was found, and only some of its debug data could not be read
};

struct frame {
    const struct module *module; // never NULL
    uint64_t address;            // as the ELF file gives it
    const char *function;        // demangled, with C++ parameters, without ".part.0" and the like; or NULL
    const char *symbol;          // mangled, likewise without such a suffix; NULL if `function` is
    const char *bare_name;       // DWARF's name, without scope or parameters; else as `symbol`
    const char *path;            // of the source, absolute if the debug information allows; or NULL
    const char *file;            // to show: `path`, relative to the working directory if it is under it
    uint32_t line;               // or 0
    guint hash;                  // equal for frames that frame_same_place() takes for one
    bool is_inlined;             // into the next frame
    bool is_own;                 // not in a system module, a system header or a language's own library
    bool returns_no_pointer;     // DWARF says that it returns nothing, a number or an enum
    bool is_startup;             // below main or a thread's function: _start, __libc_start_main, clone3...
};

// Whether a reader would take the two for one place, also in two builds of one source.
bool frame_same_place(const struct frame *a, const struct frame *b);

// The frames at one address, innermost first: at least one.
struct location {
    uint32_t count;
    struct frame frames[];
};

struct symbolizer;

// `debug_dirs` ends in NULL, or is NULL. glibc's DWARF is slow to unpack, so its frames have lines and
// inlined functions only with `libc_lines`.
struct symbolizer *symbolizer_new(char *const *debug_dirs, bool libc_lines);
void symbolizer_free(struct symbolizer *symbolizer);

// Maps the process's binaries now, in case the command goes on to delete or rebuild them.
void symbolizer_hold(struct symbolizer *symbolizer, const struct process *process);
// Likewise for one that still runs, perhaps in a container, or from files that a deploy has replaced.
void symbolizer_hold_running(struct symbolizer *symbolizer, const struct process *process,
                             struct process_root *root);

// Opens nothing.
const struct module *symbolizer_module(struct symbolizer *symbolizer, const struct process *process,
                                       leaks_address address);

const struct location *symbolizer_locate(struct symbolizer *symbolizer, const struct process *process,
                                         leaks_address address);

// The demangled name of the variable that covers the address, or NULL. `offset` may be NULL.
const char *symbolizer_variable(struct symbolizer *symbolizer, const struct process *process,
                                leaks_address address, uint64_t *offset);

// The C++ class whose vtable process->types[type] points into, or NULL. `type` may be LEAKS_NONE.
const char *symbolizer_class(struct symbolizer *symbolizer, const struct process *process, uint32_t type);

// The text of the frame's line without the space around it, or NULL.
const char *symbolizer_source_line(struct symbolizer *symbolizer, const struct frame *frame);

// As a frame's `function` would give it.
const char *symbolizer_demangle(struct symbolizer *symbolizer, const char *symbol);

// See symbols/calls.h.
struct calls *symbolizer_calls(struct symbolizer *symbolizer);

// The modules that have a `problem`. The caller frees the array.
GPtrArray *symbolizer_problems(const struct symbolizer *symbolizer);
