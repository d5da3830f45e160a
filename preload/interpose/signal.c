// The calls that set a signal's action, or the stack that it runs on.

#include "runtime/dispositions.h"
#include "runtime/next.h"
#include "runtime/start.h"

DECLARE_NEXT(sigaction);
DECLARE_NEXT(sigaltstack);

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    runtime_start();
    return dispositions_change(NEXT(sigaction), signal, action, old);
}

static sighandler_t set_handler(struct next *next, int signal, sighandler_t handler) {
    runtime_start();
    sighandler_t (*set)(int, sighandler_t) = (__typeof__(set))next_function(next);
    return dispositions_adopt(signal, set(signal, handler));
}

// The headers rename and deprecate some of these, so they are defined by their symbols.
#define DEFINE_SETTER(symbol)                                                                                \
    DECLARE_NEXT(symbol);                                                                                    \
    EXPORT sighandler_t set_by_##symbol(int number, sighandler_t handler) __asm__(#symbol);                  \
    sighandler_t set_by_##symbol(int number, sighandler_t handler) {                                         \
        return set_handler(&next_##symbol, number, handler);                                                 \
    }

DEFINE_SETTER(signal)
DEFINE_SETTER(bsd_signal)
DEFINE_SETTER(sysv_signal)
DEFINE_SETTER(__sysv_signal)
DEFINE_SETTER(sigset)

EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    // Often only the kernel has this pointer. TLS is a root, the library's too.
    static THREAD_LOCAL void *volatile held;
    int result = NEXT(sigaltstack)(stack, old);
    if (result == 0 && stack) held = stack->ss_flags & SS_DISABLE ? NULL : stack->ss_sp;
    (void)held;
    return result;
}
