#include "process/filters.h"

#include "base/text.h"
#include "os/memory.h"
#include "os/seccomp.h"
#include "os/syscall.h"
#include "process/process.h"

#include <linux/seccomp.h>
#include <string.h>

// Each filter's steps in hex, followed by a comma. Any other value means that they are not known.
#define FILTERS_VARIABLE "LEAKSWEEP_SECCOMP"
enum { STEP_DIGITS = 2 * sizeof(struct sock_filter), ENTRY_BYTES_MAX = 100 << 10 };

static _Atomic bool unknown;
static const char *_Atomic entry;

#define ALLOW_CALL(name)                                                                                     \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static const struct sock_filter strict_mode[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW_CALL(read),
                                                 ALLOW_CALL(write),
                                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD)};

static struct seccomp_filter *create(size_t count) {
    struct seccomp_filter *filter = memory_map(sizeof *filter + count * sizeof *filter->steps);
    if (filter) filter->count = count;
    unknown |= !filter;
    return filter;
}

// An earlier entry stays mapped, since a child may be about to get it.
static void write_entry(const struct seccomp_filter *filters) {
    size_t size = sizeof FILTERS_VARIABLE "=";
    for (const struct seccomp_filter *filter = filters; filter; filter = filter->next)
        size += filter->count * STEP_DIGITS + 1;
    char *text = size <= ENTRY_BYTES_MAX ? memory_map(size) : NULL;
    char *end = text ? stpcpy(text, FILTERS_VARIABLE "=") : NULL;
    for (const struct seccomp_filter *filter = filters; text && filter; filter = filter->next) {
        for (size_t i = 0; i < filter->count; i++, end += STEP_DIGITS) {
            uint64_t step;
            memcpy(&step, &filter->steps[i], sizeof step);
            text_format(end, STEP_DIGITS + 1, "%lx", step);
        }
        *end++ = ',';
    }
    entry = text ? text : FILTERS_VARIABLE "=?";
}

// The filter is put to use last, since it may forbid mapping memory.
static void keep(struct seccomp_filter *filter) {
    filter->next = seccomp_filters;
    write_entry(filter);
    seccomp_add(filter);
}

void filters_inherit(void) {
    static bool done;
    const char *text = done ? NULL : process_variable(FILTERS_VARIABLE);
    done = true;
    for (size_t length; text && *text && !unknown; text += length + 1) {
        length = strspn(text, "0123456789abcdef");
        unknown = text[length] != ',' || length % STEP_DIGITS;
        struct seccomp_filter *filter = unknown ? NULL : create(length / STEP_DIGITS);
        if (!filter) return;
        for (size_t i = 0; i < filter->count; i++) {
            char digits[STEP_DIGITS + 1] = "";
            uint64_t step = text_field(memcpy(digits, text + i * STEP_DIGITS, STEP_DIGITS), "", 16);
            memcpy(&filter->steps[i], &step, sizeof step);
        }
        keep(filter);
    }
}

void filters_add(const struct sock_fprog *filter) {
    const struct sock_filter *steps = filter ? filter->filter : strict_mode;
    size_t count = filter ? filter->len : COUNT_OF(strict_mode);
    struct seccomp_filter *copy = steps && seccomp_can_kill(steps, count) ? create(count) : NULL;
    if (!copy) return;
    memcpy(copy->steps, steps, count * sizeof *steps);
    keep(copy);
}

bool filters_are_unknown(void) {
    return unknown;
}

const char *filters_entry(void) {
    return unknown ? FILTERS_VARIABLE "=?" : entry;
}
