// What the library knows of glibc beyond its documented interface.
#pragma once

#include "arch_glibc.h"
#include "libc/image.h"

// glibc reserves these, and keeps programs from blocking or catching them.
enum { GLIBC_CANCEL_SIGNAL = 32, GLIBC_SETXID_SIGNAL = 33 };

// A thread's control block lies at the top of its stack, and is no larger than this.
enum { GLIBC_CONTROL_BLOCK_BYTES_MAX = 2 * PAGE_BYTES };

bool glibc_find_image(struct image *image);
bool glibc_is_at_least(const char *version);

// The main thread's frames lie below. These three call nothing, and work before any constructor.
uintptr_t glibc_initial_stack(void);
char **glibc_initial_arguments(void);
char **glibc_initial_environment(void);

// How much static TLS a task needs below its control block to have its own copy of ours and of libc's.
size_t glibc_static_tls_bytes(void);

// The lock of stdio's list of streams, which fork takes after its handlers have run.
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module);
int __cxa_at_quick_exit(void (*handler)(void *), void *module);
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module);
