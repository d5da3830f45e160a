// The ways in which a process starts and ends.

#include "arch_glibc.h"
#include "libc/next.h"
#include "lifecycle/ending.h"
#include "lifecycle/start.h"
#include "os/syscall.h"
#include "threads/thread.h"

#include <stdlib.h>

typedef int main_function(int count, char **arguments, char **environment);

EXPORT int __libc_start_main(main_function *program, int count, char **arguments, void (*init)(void),
                             void (*fini)(void), void (*loader_fini)(void), void *stack_end);
EXPORT int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
EXPORT int __cxa_at_quick_exit(void (*handler)(void *), void *module);

DECLARE_NEXT(__libc_start_main);
DECLARE_NEXT(__cxa_atexit);
DECLARE_NEXT(__cxa_at_quick_exit);
DECLARE_NEXT(on_exit);
DECLARE_NEXT(exit);
DECLARE_NEXT(quick_exit);
DECLARE_NEXT_VERSION(old_quick_exit, quick_exit, GLIBC_OLD_QUICK_EXIT);
DECLARE_NEXT(_exit);

static main_function *program_main;

static long exit_from(struct call_frame *frame, struct next *next, int status) {
    ((void (*)(int))next_function(next))(ending_begin(frame, status));
    __builtin_unreachable();
}

static long exit_after_main(struct call_frame *frame, void *status) {
    return exit_from(frame, &next_exit, (int)(intptr_t)status);
}

// libc would call exit itself, from frames that lie over main's dead ones.
static int run_main(int count, char **arguments, char **environment) {
    thread_note_main_entry((uintptr_t)__builtin_frame_address(0));
    ending_watch_for_libc_exit();
    intptr_t status = program_main(count, arguments, environment);
    frame_call(exit_after_main, (void *)status);
    __builtin_unreachable();
}

int __libc_start_main(main_function *program, int count, char **arguments, void (*init)(void),
                      void (*fini)(void), void (*loader_fini)(void), void *stack_end) {
    library_start();
    program_main = program;
    return NEXT(__libc_start_main)(run_main, count, arguments, init, fini, loader_fini, stack_end);
}

__attribute__((used)) static long enter_exit(struct call_frame *frame, void *next) {
    library_start();
    frame_clear_arguments(frame, 1);
    return exit_from(frame, next, (int)frame->arguments[0]);
}
FRAME_ENTRY(exit, enter_exit, next_exit);
FRAME_ENTRY(quick_exit, enter_exit, next_quick_exit);
FRAME_ENTRY(old_quick_exit, enter_exit, next_old_quick_exit);
EXPORT_AS_VERSION(old_quick_exit, quick_exit, GLIBC_OLD_QUICK_EXIT);

__attribute__((used)) static long enter_immediate_exit(struct call_frame *frame, void *next) {
    library_start();
    frame_clear_arguments(frame, 1);
    ((void (*)(int))next_function(next))(ending_now(frame, (int)frame->arguments[0]));
    __builtin_unreachable();
}
FRAME_ENTRY(_exit, enter_immediate_exit, next__exit);
FRAME_ENTRY(_Exit, enter_immediate_exit, next__exit);

// These see to it that our handlers are registered first, and so run last.

int __cxa_atexit(void (*handler)(void *), void *argument, void *module) {
    library_start();
    return NEXT(__cxa_atexit)(handler, argument, module);
}

int __cxa_at_quick_exit(void (*handler)(void *), void *module) {
    library_start();
    return NEXT(__cxa_at_quick_exit)(handler, module);
}

EXPORT int on_exit(void (*handler)(int, void *), void *argument) {
    library_start();
    return NEXT(on_exit)(handler, argument);
}
