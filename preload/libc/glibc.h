// What the library knows of glibc beyond its documented interface.
#pragma once

#include "arch_glibc.h"
#include "libc/image.h"

// glibc reserves these, and keeps programs from blocking or catching them.
enum { GLIBC_CANCEL_SIGNAL = 32, GLIBC_SETXID_SIGNAL = 33 };

bool glibc_find_image(struct image *image);
// Before 2.34, parts of it are in other libraries.
bool glibc_owns(const struct link_map *map);
bool glibc_is_at_least(const char *version);

// True until the first thread is started. Before 2.32 glibc does not tell, but even its own threads come
// through our wrapper, which sets the second flag.
extern char glibc_single_threaded SYMBOL(__libc_single_threaded) __attribute__((weak));
extern HIDDEN _Atomic bool glibc_was_asked_for_thread;
static inline bool glibc_is_single_threaded(void) {
    return &glibc_single_threaded ? glibc_single_threaded : !glibc_was_asked_for_thread;
}

// For a message. It takes no lock.
const char *glibc_describe_error(int number);

// The main thread's frames lie below. These three call nothing, and work before any constructor.
uintptr_t glibc_initial_stack(void);
char **glibc_initial_arguments(void);
char **glibc_initial_environment(void);

// How much room a task needs on either side of its thread pointer, to have its own copy of our TLS and of
// libc's.
size_t glibc_tls_reach(void);
// A thread's stack ends no further above its thread pointer than this. 0 if that is not known.
size_t glibc_bytes_above_thread_pointer(void);
// That of a thread which glibc started.
uintptr_t glibc_thread_pointer_of(uintptr_t id);

// The lock of stdio's list of streams, which fork takes after its handlers have run.
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module);
int __cxa_at_quick_exit(void (*handler)(void *), void *module);
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *module);
