#include "stacks/stand_ins.h"

#include "libc/symbols.h"
#include "os/syscall.h"
#include "prelude/compiler.h"
#include "stacks/guard.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// In a portable build libunwind is a part of this library, whose own imports are then redirected. So the
// stand-ins go on through copies of them.
static struct {
    __typeof__(&pipe2) pipe2;
    __typeof__(&sigprocmask) sigprocmask, pthread_sigmask;
    __typeof__(&malloc) malloc;
    __typeof__(&calloc) calloc;
} usual;

// Its start-up opens a pipe, and would go on using the numbers after the program has closed and reused them.
static int refuse_pipe(int descriptors[2], int flags) {
    if (!guard_is_on_side_stack()) return usual.pipe2(descriptors, flags);
    errno = EMFILE;
    return -1;
}

// libunwind blocks signals around its locks, by one of these two, depending on its version. We have put them
// off already. Worse, libc would not restore the signals that it reserves, which its own threads block.
static int keep_process_mask(int how, const sigset_t *mask, sigset_t *old) {
    return guard_is_on_side_stack() ? 0 : usual.sigprocmask(how, mask, old);
}

static int keep_thread_mask(int how, const sigset_t *mask, sigset_t *old) {
    return guard_is_on_side_stack() ? 0 : usual.pthread_sigmask(how, mask, old);
}

// Its start-up tries this call, for which a seccomp filter may kill the program.
static int ask_if_resident(void *start, size_t size, unsigned char *resident) {
    return (int)syscall_result_to_errno(SYSCALL(mincore, start, size, resident));
}

static void *allocate(size_t size) {
    return guard_is_on_side_stack() ? memory_map(size) : usual.malloc(size);
}

static void *allocate_zeroed(size_t count, size_t size) {
    return guard_is_on_side_stack() ? memory_map(count * size) : usual.calloc(count, size);
}

bool stand_ins_install(uintptr_t in_libunwind) {
    static const struct import imports[] = {
        {"pipe2", (void (*)(void))refuse_pipe},
        {"sigprocmask", (void (*)(void))keep_process_mask},
        {"pthread_sigmask", (void (*)(void))keep_thread_mask},
        {"mincore", (void (*)(void))ask_if_resident},
        {"malloc", (void (*)(void))allocate},
        {"calloc", (void (*)(void))allocate_zeroed},
    };
    static bool redirected;
    struct image image;

    if (!redirected && image_find(in_libunwind, &image)) {
        usual = (__typeof__(usual)){pipe2, sigprocmask, pthread_sigmask, malloc, calloc};
        symbols_redirect_imports(&image, imports, COUNT_OF(imports));
        redirected = true;
    }
    return redirected;
}
