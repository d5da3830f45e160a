// The life of a thread: who holds its argument and its result, and where its stack is.

#include "heap/block.h"
#include "libc/glibc.h"
#include "libc/next.h"
#include "lifecycle/start.h"
#include "malloc/allocation.h"
#include "os/lock.h"
#include "os/seccomp.h"
#include "process/process.h"
#include "roots/thread_roots.h"
#include "safepoint/request_signal.h"

#include <pthread.h>
#include <threads.h>

DECLARE_NEXT(pthread_create);
DECLARE_NEXT(thrd_create);
DECLARE_NEXT(pthread_exit);
DECLARE_NEXT(pthread_join);
DECLARE_NEXT(pthread_tryjoin_np);
DECLARE_NEXT(pthread_timedjoin_np);
DECLARE_NEXT(pthread_clockjoin_np);
DECLARE_NEXT(pthread_detach);

// Nobody can get at a detached thread's result.
static void *if_joinable(void *result) {
    pthread_attr_t attributes;
    int state = PTHREAD_CREATE_JOINABLE;
    if (!heap_contains(address_without_tag((uintptr_t)result))) return NULL;
    // libc makes system calls of its own to answer, which a filter may kill the program for.
    if (seccomp_filters || pthread_getattr_np(pthread_self(), &attributes) != 0) return result;
    pthread_attr_getdetachstate(&attributes, &state);
    pthread_attr_destroy(&attributes);
    return state == PTHREAD_CREATE_JOINABLE ? result : NULL;
}

static void end_thread(void *const *result) {
    thread_end(if_joinable(*result));
    if (thread_current) thread_roots_erase_dead_frames(thread_current->given_stack);
}

static NOINLINE void *call_routine(struct thread *thread) {
    void *argument = thread->argument;
    // A register must have it before the record lets go.
    OPAQUE(argument);
    atomic_signal_fence(memory_order_seq_cst);
    thread->argument = NULL;
    return thread->routine(argument);
}

static void *run_thread(void *record) {
    thread_begin(record, (uintptr_t)__builtin_frame_address(0));
    allocation_choose_paths(record);
    // The clean-up also runs when the thread is unwound.
    __attribute__((cleanup(end_thread))) void *result = NULL;
    result = call_routine(record);
    stack_wipe_below();
    return result;
}

static struct thread *prepare(void *(*routine)(void *), void *argument, const pthread_attr_t *attributes) {
    library_start();
    glibc_was_asked_for_thread = true;
    struct thread *thread =
        process_is_attached() && !lock_any_held() ? thread_prepare(routine, argument) : NULL;
    if (!thread) return NULL;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &thread->stack_bytes);
    void *given = NULL;
    size_t size = 0;
    if (attributes) pthread_attr_getstack(attributes, &given, &size);
    thread->given_stack = (struct range){(uintptr_t)given, (uintptr_t)given + size};
    return thread;
}

static int after_creating(struct thread *thread, int error) {

    if (error) thread_discard(thread);
    request_signal_keep(); // the program may have a calloc of its own
    return error;
}

EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument) {
    struct thread *thread = prepare(routine, argument, attributes);
    if (!thread) return NEXT(pthread_create)(id, attributes, routine, argument);
    return after_creating(thread, NEXT(pthread_create)(id, attributes, run_thread, thread));
}

// An int comes back in the same register as a pointer.
EXPORT int thrd_create(thrd_t *id, thrd_start_t routine, void *argument) {
    struct thread *thread = prepare((void *(*)(void *))(void (*)(void))routine, argument, NULL);
    if (!thread) return NEXT(thrd_create)(id, routine, argument);
    return after_creating(thread, NEXT(thrd_create)(id, (thrd_start_t)(void (*)(void))run_thread, thread));
}

EXPORT void pthread_exit(void *result) {
    end_thread(&result);
    NEXT(pthread_exit)(result);
    __builtin_unreachable();
}

static int after_joining(pthread_t id, int error, void **joined, void **result) {
    if (error) return error;
    if (result) *result = *joined;
    if (*joined) thread_release_result(glibc_thread_pointer_of(id), *joined);
    *(void *volatile *)joined = NULL;
    return 0;
}

EXPORT int pthread_join(pthread_t id, void **result) {
    void *joined = NULL;
    return after_joining(id, NEXT(pthread_join)(id, &joined), &joined, result);
}

EXPORT int pthread_tryjoin_np(pthread_t id, void **result) {
    void *joined = NULL;
    return after_joining(id, NEXT(pthread_tryjoin_np)(id, &joined), &joined, result);
}

EXPORT int pthread_timedjoin_np(pthread_t id, void **result, const struct timespec *deadline) {
    void *joined = NULL;
    return after_joining(id, NEXT(pthread_timedjoin_np)(id, &joined, deadline), &joined, result);
}

EXPORT int pthread_clockjoin_np(pthread_t id, void **result, clockid_t clock,
                                const struct timespec *deadline) {
    void *joined = NULL;
    return after_joining(id, NEXT(pthread_clockjoin_np)(id, &joined, clock, deadline), &joined, result);
}

EXPORT int pthread_detach(pthread_t id) {
    thread_release_result(glibc_thread_pointer_of(id), NULL);
    return NEXT(pthread_detach)(id);
}
