#include "os/fault.h"

#include "os/clock.h"
#include "os/critical.h"
#include "os/syscall.h"

#include <stddef.h>

static THREAD_LOCAL void **recovery;
static struct signal_action program_segv, program_bus;

static uint64_t program_keys;
static _Atomic int depth;
static long guarding_tid;

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    if (recovery && info->si_code > 0) __builtin_longjmp(recovery, 1);
    if (SYSCALL(gettid) == guarding_tid) {
        signal_install(signal, SIGNAL_DEFAULT, 0, 0);
    } else {
        // A thread that did not stop. It faults again once the program's handler is back.
        while (depth) clock_sleep(MILLISECOND);
    }
    if (info->si_code <= 0) signal_send_again(info);
}

void fault_guard_begin(void) {
    if (depth++) return;
    guarding_tid = SYSCALL(gettid);
    program_segv = signal_install(SIGSEGV, on_fault, 0, critical_all_signals());
    program_bus = signal_install(SIGBUS, on_fault, 0, critical_all_signals());
    critical_enter(CRITICAL_LOCK);
    critical_admit_faults(true);
    program_keys = protection_keys_open();
}

void fault_guard_end(void) {
    if (depth > 1) {
        depth--;
        return;
    }
    protection_keys_restore(program_keys);
    critical_admit_faults(false);
    signal_set_action(SIGSEGV, &program_segv);
    signal_set_action(SIGBUS, &program_bus);
    depth = 0;
    critical_leave(CRITICAL_LOCK);
}

bool fault_try(void (*function)(void *), void *argument) {
    void *buffer[5];
    void **volatile outer = recovery;
    if (__builtin_setjmp(buffer)) {
        // The jump skipped the handler's return, which would have restored both.
        signal_mask_unblock(FAULT_SIGNALS);
        protection_keys_open();
        recovery = outer;
        return false;
    }
    recovery = buffer;
    function(argument);
    recovery = outer;
    return true;
}
