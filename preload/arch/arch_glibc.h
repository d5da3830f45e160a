// What glibc does differently on each architecture: thread-local storage, relocations and symbol versions.
#pragma once

#include "prelude/compiler.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

// It defines:
//
//   struct thread_control    The start of what the thread pointer points to. Its `dtv` points into the table
//   of the
//                            thread's dynamic TLS blocks.
//   TLS_LIES_ABOVE           Whether static TLS lies above that, and glibc's record of the thread below, or
//   the reverse. GLIBC_ACTION_FLAGS       What sigaction adds to the program's flags. GLIBC_OLD_* Where glibc
//   keeps an older behaviour under an older version, and we wrap both. exports.map
//                            has the newer.
#include "machine_glibc.h"

static inline uintptr_t thread_pointer(void);

// For a task of our own, which needs the calling thread's stack protector and the like.
static inline void thread_control_copy_to(struct thread_control *control);

// True if the relocation fills a slot with the address of a function.
static inline bool relocation_is_import(uint64_t type);

// Exports `function` as that version of `name` alone.
#define EXPORT_AS_VERSION(function, name, version) __asm__(".symver " #function ", " #name "@" version)
