// For arch_glibc.h alone.
#pragma once

enum { TLS_LIES_ABOVE = true, GLIBC_ACTION_FLAGS = 0 };

static inline uintptr_t thread_pointer(void) {
    return (uintptr_t)__builtin_thread_pointer();
}

struct thread_control {
    uintptr_t dtv;
    uintptr_t unused;
};

static inline void thread_control_copy_to(struct thread_control *control) {
    *control = *(const struct thread_control *)thread_pointer();
}

static inline bool relocation_is_import(uint64_t type) {
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

#define GLIBC_OLD_QUICK_EXIT "GLIBC_2.17"
