// The calls that set a signal's action or the stack that it runs on, and those that give a signal a value.

#include "interpose/signal.h"

#include "cycle/collector.h"
#include "libc/next.h"
#include "lifecycle/start.h"
#include "malloc/allocation.h"
#include "os/syscall.h"
#include "process/process.h"
#include "roots/declared.h"
#include "safepoint/dispositions.h"
#include "safepoint/request_signal.h"

#include <mqueue.h>
#include <setjmp.h>
#include <sys/signalfd.h>

DECLARE_NEXT(sigaction);
DECLARE_NEXT(__longjmp_chk);
DECLARE_NEXT(signalfd);
DECLARE_NEXT(sigqueue);
DECLARE_NEXT(pthread_sigqueue);
DECLARE_NEXT(mq_notify);

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    library_start();
    return dispositions_change(NEXT(sigaction), signal, action, old);
}

static sighandler_t set_handler(struct next *next, int signal, sighandler_t handler) {
    library_start();
    sighandler_t (*set)(int, sighandler_t) = (__typeof__(set))next_function(next);
    return dispositions_adopt(signal, set(signal, handler));
}

// The headers rename and deprecate some of these, so they are defined by their symbols.
#define DEFINE_SETTER(symbol)                                                                                \
    DECLARE_NEXT(symbol);                                                                                    \
    EXPORT sighandler_t set_by_##symbol(int number, sighandler_t handler) SYMBOL(symbol);                    \
    sighandler_t set_by_##symbol(int number, sighandler_t handler) {                                         \
        return set_handler(&next_##symbol, number, handler);                                                 \
    }

DEFINE_SETTER(signal)
DEFINE_SETTER(bsd_signal)
DEFINE_SETTER(ssignal)
DEFINE_SETTER(sysv_signal)
DEFINE_SETTER(__sysv_signal)
DEFINE_SETTER(sigset)

// A vfork child has a signal stack of its own, but its parent's record.
int signal_change_stack(const stack_t *stack, stack_t *old) {
    library_start();
    bool is_noted = process_is_attached() && (!stack || process_is_ours()) && allocation_thread();
    return (int)syscall_result_to_errno(is_noted ? signal_stack_change(stack, old)
                                                 : SYSCALL(sigaltstack, stack, old));
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    return signal_change_stack(stack, old);
}

// A fortified longjmp may lead down the stack only out of a signal stack. It would ask the kernel, which does
// not know the program's.
__attribute__((used)) static void *choose_jump(struct call_frame *frame) {
    (void)frame;
    return signal_stack_is_on_programs() ? (void *)siglongjmp : next_function(&next___longjmp_chk);
}
FRAME_DISPATCH(__longjmp_chk, choose_jump);

EXPORT int signalfd(int fd, const sigset_t *signals, int flags) {
    sigset_t copy;
    return NEXT(signalfd)(fd, request_signal_leave_out(signals, &copy), flags);
}

static void note_value(int signal, const void *value, bool to_thread) {
    if (heap_contains(address_without_tag((uintptr_t)value))) declared_note_signal(signal, to_thread);
}

EXPORT int sigqueue(pid_t pid, int signal, const union sigval value) {
    note_value(signal, value.sival_ptr, false);
    return NEXT(sigqueue)(pid, signal, value);
}

EXPORT int pthread_sigqueue(pthread_t thread, int signal, const union sigval value) {
    note_value(signal, value.sival_ptr, true);
    return NEXT(pthread_sigqueue)(thread, signal, value);
}

void signal_watch_call(long number, const long *arguments) {
    if (number != SYS_rt_sigqueueinfo && number != SYS_rt_tgsigqueueinfo) return;
    bool to_thread = number == SYS_rt_tgsigqueueinfo;
    const siginfo_t *info = (const siginfo_t *)arguments[2 + to_thread];
    if (memory_is_readable((uintptr_t)info))
        note_value((int)arguments[1 + to_thread], info->si_ptr, to_thread);
}

// The kernel gets the only pointers to the value, and to a copy of the attributes that libc allocates.
EXPORT int mq_notify(mqd_t queue, const struct sigevent *event) {
    allocation_change_depths(0, 1);
    int result = NEXT(mq_notify)(queue, event);
    allocation_change_depths(0, -1);
    if (result != 0 || !event || event->sigev_notify == SIGEV_NONE) return result;
    if (event->sigev_notify == SIGEV_SIGNAL)
        note_value(event->sigev_signo, event->sigev_value.sival_ptr, false);
    // Without the root, collecting could free what it holds.
    if (!declared_hold_for_queue(queue, event->sigev_value.sival_ptr)) collector_hold(false);
    return 0;
}
