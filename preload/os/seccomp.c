#include "os/seccomp.h"

#include <linux/seccomp.h>
#include <stdatomic.h>
#include <string.h>

const struct seccomp_filter *_Atomic seccomp_filters;

struct machine {
    uint32_t accumulator, index, memory[BPF_MEMWORDS];
};

static uint32_t compute(unsigned operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case BPF_ADD: return a + b;
    case BPF_SUB: return a - b;
    case BPF_MUL: return a * b;
    case BPF_DIV: return b ? a / b : 0;
    case BPF_OR: return a | b;
    case BPF_AND: return a & b;
    case BPF_XOR: return a ^ b;
    case BPF_LSH: return a << b % 32;
    case BPF_RSH: return a >> b % 32;
    default: return -a;
    }
}

static bool holds(unsigned condition, uint32_t a, uint32_t b) {
    switch (condition) {
    case BPF_JEQ: return a == b;
    case BPF_JGT: return a > b;
    case BPF_JGE: return a >= b;
    default: return a & b;
    }
}

static uint32_t load(const struct machine *machine, struct sock_filter step,
                     const struct seccomp_data *data) {
    uint32_t value = step.k;
    if (BPF_MODE(step.code) == BPF_MEM) value = machine->memory[step.k % BPF_MEMWORDS];
    if (BPF_MODE(step.code) == BPF_LEN) value = sizeof *data;
    if (BPF_MODE(step.code) == BPF_ABS && step.k <= sizeof *data - sizeof value)
        memcpy(&value, (const char *)data + step.k, sizeof value);
    return value;
}

// A filter that runs off its end is one that the kernel refuses.
static uint32_t run(const struct sock_filter *steps, size_t count, const struct seccomp_data *data) {
    struct machine machine = {0};
    for (size_t at = 0; at < count; at++) {
        struct sock_filter step = steps[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.index : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD: machine.accumulator = load(&machine, step, data); break;
        case BPF_LDX: machine.index = load(&machine, step, data); break;
        case BPF_ST: machine.memory[step.k % BPF_MEMWORDS] = machine.accumulator; break;
        case BPF_STX: machine.memory[step.k % BPF_MEMWORDS] = machine.index; break;
        case BPF_ALU: machine.accumulator = compute(BPF_OP(step.code), machine.accumulator, operand); break;
        case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? machine.accumulator : step.k;
        case BPF_JMP:
            if (BPF_OP(step.code) == BPF_JA)
                at += step.k;
            else
                at += holds(BPF_OP(step.code), machine.accumulator, operand) ? step.jt : step.jf;
            break;
        default:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                machine.index = machine.accumulator;
            else
                machine.accumulator = machine.index;
        }
    }
    return SECCOMP_RET_ALLOW;
}

static bool is_fatal(uint32_t verdict) {
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_ERRNO &&
           action != SECCOMP_RET_TRACE && action != SECCOMP_RET_USER_NOTIF;
}

bool seccomp_can_kill(const struct sock_filter *steps, size_t count) {
    for (const struct sock_filter *step = steps; step < steps + count; step++)
        if (BPF_CLASS(step->code) == BPF_RET && (BPF_RVAL(step->code) == BPF_A || is_fatal(step->k)))
            return true;
    return false;
}

static uint32_t verdict_on(const struct sock_filter *steps, size_t count, long number,
                           const long arguments[ARGUMENT_REGISTERS]) {
    struct seccomp_data data = {.nr = (int)number, .arch = ARCH_AUDIT, .instruction_pointer = (uintptr_t)run};
    memcpy(data.args, arguments, sizeof data.args);
    return run(steps, count, &data);
}

bool seccomp_kills(const struct sock_filter *steps, size_t count, long number,
                   const long arguments[ARGUMENT_REGISTERS]) {
    return is_fatal(verdict_on(steps, count, number, arguments));
}

bool seccomp_allows(const struct sock_filter *steps, size_t count, long number,
                    const long arguments[ARGUMENT_REGISTERS]) {
    uint32_t action = verdict_on(steps, count, number, arguments) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool seccomp_any_kills(long number, const long arguments[ARGUMENT_REGISTERS]) {
    for (const struct seccomp_filter *filter = seccomp_filters; filter; filter = filter->next)
        if (seccomp_kills(filter->steps, filter->count, number, arguments)) return true;
    return false;
}

void seccomp_add(struct seccomp_filter *filter) {
    const struct seccomp_filter *latest = seccomp_filters;
    do filter->next = latest;
    while (!atomic_compare_exchange_weak(&seccomp_filters, &latest, filter));
}
