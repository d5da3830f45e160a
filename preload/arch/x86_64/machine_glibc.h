// For arch_glibc.h alone.
#pragma once

enum { TLS_LIES_ABOVE = false, GLIBC_ACTION_FLAGS = 0x04000000 }; // SA_RESTORER

static inline uintptr_t thread_pointer(void) {
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

struct thread_control {
    uintptr_t self;
    uintptr_t dtv;
    uintptr_t self_again;
    uintptr_t rest[5];
};

static inline void thread_control_copy_to(struct thread_control *control) {
    *control = *(const struct thread_control *)thread_pointer();
    control->self = control->self_again = (uintptr_t)control;
}

static inline bool relocation_is_import(uint64_t type) {
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

#define GLIBC_OLD_POSIX_SPAWN "GLIBC_2.2.5"
#define GLIBC_OLD_QUICK_EXIT "GLIBC_2.10"
