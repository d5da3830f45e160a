#include "os/interrupted_call.h"

#include "format/channel.h"
#include "format/leaks_file.h"
#include "os/clock.h"
#include "os/compiler.h"
#include "os/registers.h"
#include "os/signals.h"
#include "os/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { SYSCALL_LENGTH = 2, MOVE_TO_EAX = 0xb8, MOVE_LENGTH = 5, RESUME_FLAG = 1 << 16 };

// A call that goes on inside the handler. Returning from a handler would discard the kernel's record of
// how much of a sleep is left, so a second signal of ours jumps back to `again`.
struct resumption {
    long number, arguments[ARGUMENT_REGISTERS];
    uint64_t mask; // the assembly below reads up to here
    ucontext_t *context;
    void *again[5];
};

// Sets the mask and makes the call, with the resumption in rbx from resume_unmasked to resume_returned.
long resume_call(struct resumption *resumption);
extern HIDDEN const char resume_unmasked[], resume_returned[];
__asm__(".pushsection .text\n"
        ".irp name, resume_call, resume_unmasked, resume_returned\n.globl \\name\n.hidden \\name\n.endr\n"
        "resume_call: .cfi_startproc\n"
        "  push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
        "  mov %rdi, %rbx\n"
        "  mov $14, %eax; mov $2, %edi; lea 56(%rbx), %rsi; xor %edx, %edx; mov $8, %r10d; syscall\n"
        "resume_unmasked:\n"
        "  mov (%rbx), %rax; mov 8(%rbx), %rdi; mov 16(%rbx), %rsi; mov 24(%rbx), %rdx\n"
        "  mov 32(%rbx), %r10; mov 40(%rbx), %r8; mov 48(%rbx), %r9; syscall\n"
        "resume_returned:\n"
        "  pop %rbx; .cfi_adjust_cfa_offset -8\n"
        "  ret\n"
        ".cfi_endproc\n.popsection");

static struct resumption *outer_resumption(const ucontext_t *context) {
    struct range code = {(uintptr_t)resume_unmasked, (uintptr_t)resume_returned + 1};
    if (!range_contains(code, context_pc(context))) return NULL;
    return (struct resumption *)context->uc_mcontext.gregs[REG_RBX];
}

const ucontext_t *interrupted_call_program_context(const ucontext_t *context) {
    const struct resumption *outer = outer_resumption(context);
    return outer ? outer->context : context;
}

// Compilers mostly put `mov $number, %eax` just before the instruction.
static long decode_number(uintptr_t pc) {
    const unsigned char *move = (const unsigned char *)pc - SYSCALL_LENGTH - MOVE_LENGTH;
    if (pc % PAGE_BYTES < SYSCALL_LENGTH + MOVE_LENGTH) return CALL_UNKNOWN;
    return move[0] == MOVE_TO_EAX && !move[3] && !move[4] ? move[1] | move[2] << 8 : CALL_UNKNOWN;
}

// A thread may enter a call between the look at /proc and the signal, most often one that we had it repeat.
// At the same place and with the same first arguments, it is the call that it was the last time.
static long identify(const struct resumption *call) {
    static THREAD_LOCAL uint32_t last_place;
    static THREAD_LOCAL int last_number;
    const ucontext_t *context = call->context;
    uint64_t hash =
        leaks_checksum(context_pc(context) ^ context_sp(context) << 16, call->arguments, 2 * sizeof(long));
    uint32_t place = (uint32_t)(hash >> 32) | 1;
    if (call->number == CALL_UNKNOWN)
        return place == last_place ? last_number : decode_number(context_pc(context));
    last_place = place;
    return last_number = (int)call->number;
}

// Then the interruption is the program's own, and stands.
static bool program_signal_is_due(uint64_t mask) {
    uint64_t pending = 0;
    SYSCALL(rt_sigpending, &pending, sizeof pending);
    for (pending &= ~mask & ~SIGNAL_BIT(CHECK_SIGNAL); pending; pending &= pending - 1) {
        signal_handler *handler = signal_get_action(__builtin_ctzl(pending) + 1).handler;
        if (handler != SIGNAL_DEFAULT && handler != SIGNAL_IGNORE) return true;
    }
    return false;
}

// The argument that holds a relative time-out which the kernel neither counts down nor remembers.
static int timeout_argument(long number) {
    switch (number) {
    case SYS_rt_sigtimedwait: return 2;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_semtimedop: return 3;
    default: return -1;
    }
}

bool interrupted_call_needs_start(long number) {
    return timeout_argument(number) >= 0;
}

// Repeats the call with what is left of its time-out, unless that is 0 for none.
static long call_again(struct resumption *resumption, uint64_t deadline) {
    struct timespec left;
    (void)__builtin_setjmp(resumption->again);
    if (program_signal_is_due(resumption->mask)) return -EINTR;
    if (deadline) {
        uint64_t now = clock_now();
        uint64_t ns = deadline > now ? deadline - now : 0;
        bool in_ms = resumption->number == SYS_epoll_wait || resumption->number == SYS_epoll_pwait;
        left = clock_from_ns(ns);
        resumption->arguments[timeout_argument(resumption->number)] =
            in_ms ? (long)((ns + MILLISECOND - 1) / MILLISECOND) : (long)&left;
    }
    long result = resume_call(resumption);
    signals_block(~0UL);
    return result;
}

// 0 if the call waits for ever.
static uint64_t deadline_of(const struct resumption *call, uint64_t began) {
    long timeout = call->arguments[timeout_argument(call->number)];
    if (!began) began = clock_now();
    if (call->number == SYS_epoll_wait || call->number == SYS_epoll_pwait)
        return (int)timeout < 0 ? 0 : began + (uint64_t)(int)timeout * MILLISECOND;
    const struct timespec *span = (const struct timespec *)timeout;
    return span && span->tv_sec < INT32_MAX ? began + clock_to_ns(*span) : 0;
}

static bool kernel_remembers(const struct resumption *call) {
    switch (call->number) {
    case CALL_UNKNOWN: // if it does not, restarting gives EINTR again
    case SYS_nanosleep:
    case SYS_restart_syscall: return true;
    case SYS_clock_nanosleep: return !(call->arguments[1] & TIMER_ABSTIME);
    case SYS_poll: return (int)call->arguments[2] >= 0;
    case SYS_futex: return call->arguments[3] != 0;
    default: return false;
    }
}

// A descriptor is closed even if close is interrupted.
static bool can_repeat(long number) {
    return number != SYS_close;
}

// The instruction leaves its return address in rcx, and the flags in r11.
static bool follows_system_call(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] &&
           (registers[REG_R11] & ~RESUME_FLAG) == (registers[REG_EFL] & ~RESUME_FLAG) &&
           memcmp((const char *)context_pc(context) - SYSCALL_LENGTH, "\x0f\x05", SYSCALL_LENGTH) == 0;
}

void interrupted_call_disown(ucontext_t *context) {
    if (follows_system_call(context)) context->uc_mcontext.gregs[REG_RCX] = 0;
}

// Finishes a blocking transfer of which `done` bytes went through. Returns the total.
static long finish_transfer(struct resumption *call, long done) {
    long *arguments = call->arguments;
    struct iovec whole = {(void *)arguments[1], (size_t)arguments[2]};
    const struct iovec *parts = &whole;
    size_t part_count = 1;
    long flags = 0;
    switch (call->number) {
    case SYS_write: break;
    case SYS_sendto: flags = arguments[3]; break;
    case SYS_recvfrom:
        flags = arguments[3];
        if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL) return done;
        int type = 0;
        socklen_t size = sizeof type;
        SYSCALL(getsockopt, arguments[0], SOL_SOCKET, SO_TYPE, &type, &size);
        if (type != SOCK_STREAM) return done;
        break;
    case SYS_writev:
        parts = (const struct iovec *)arguments[1];
        part_count = (size_t)arguments[2];
        call->number = SYS_write;
        break;
    case SYS_sendmsg:
        parts = ((const struct msghdr *)arguments[1])->msg_iov;
        part_count = ((const struct msghdr *)arguments[1])->msg_iovlen;
        flags = arguments[2];
        call->number = SYS_sendto;
        break;
    default: return done;
    }
    if (flags & MSG_DONTWAIT || SYSCALL(fcntl, arguments[0], F_GETFL) & O_NONBLOCK) return done;
    arguments[3] = flags;
    arguments[4] = arguments[5] = 0;
    long part_end = 0;
    for (size_t i = 0; i < part_count; i++) {
        part_end += (long)parts[i].iov_len;
        while (done < part_end) {
            arguments[2] = part_end - done;
            arguments[1] = (long)parts[i].iov_base + (long)parts[i].iov_len - arguments[2];
            long result = call_again(call, 0);
            if (result <= 0) return done;
            done += result;
        }
    }
    return done;
}

void interrupted_call_resume(ucontext_t *context, struct interrupted_call call) {
    greg_t *registers = context->uc_mcontext.gregs;
    long result = registers[REG_RAX];
    struct resumption *outer = outer_resumption(context);
    if (outer) {
        if (context_pc(context) != (uintptr_t)resume_returned ||
            (result == -EINTR && follows_system_call(context)))
            __builtin_longjmp(outer->again, 1);
        return;
    }
    if ((result != -EINTR && result <= 0) || !follows_system_call(context)) return;

    struct resumption resumption = {.number = call.number,
                                    .arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                                                  registers[REG_R10], registers[REG_R8], registers[REG_R9]},
                                    .context = context};
    memcpy(&resumption.mask, &context->uc_sigmask, sizeof resumption.mask);
    resumption.number = identify(&resumption);
    uint64_t deadline = 0;
    if (result > 0) {
        registers[REG_RAX] = finish_transfer(&resumption, result);
    } else if (kernel_remembers(&resumption)) {
        resumption.number = SYS_restart_syscall;
        registers[REG_RAX] = call_again(&resumption, 0);
    } else if (interrupted_call_needs_start(resumption.number) &&
               (deadline = deadline_of(&resumption, call.began))) {
        registers[REG_RAX] = call_again(&resumption, deadline);
    } else if (can_repeat(resumption.number) && !program_signal_is_due(resumption.mask)) {
        registers[REG_RAX] = resumption.number;
        registers[REG_RIP] -= SYSCALL_LENGTH;
    }
}
