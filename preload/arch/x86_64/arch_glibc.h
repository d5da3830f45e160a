// What glibc does differently on this architecture: thread-local storage, relocations and symbol versions.
#pragma once

#include "prelude/compiler.h"

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

// The address of glibc's control block for this thread, which is also its pthread_t. Static TLS lies below.
static inline uintptr_t thread_pointer(void) {
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

// The start of that block.
struct thread_control {
    uintptr_t self;
    uintptr_t dtv; // points into the table of the thread's dynamic TLS blocks
    uintptr_t self_again;
    uintptr_t rest[5];
};

static inline bool thread_control_is_valid(const struct thread_control *control) {
    return control->self == (uintptr_t)control && control->self_again == (uintptr_t)control;
}

// For a task of our own, which needs the calling thread's stack protector and the like.
static inline void thread_control_copy_to(struct thread_control *control) {
    *control = *(const struct thread_control *)thread_pointer();
    control->self = control->self_again = (uintptr_t)control;
}

// True if the relocation fills a slot with the address of a function.
static inline bool relocation_is_import(uint64_t type) {
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

// Where glibc keeps an older behaviour under an older version, and we wrap both. exports.map has the newer.
#define GLIBC_OLD_POSIX_SPAWN "GLIBC_2.2.5"
#define GLIBC_OLD_QUICK_EXIT "GLIBC_2.10"

// Exports `function` as that version of `name` alone.
#define EXPORT_AS_VERSION(function, name, version) __asm__(".symver " #function ", " #name "@" version)
