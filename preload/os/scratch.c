#include "os/scratch.h"

#include "os/syscall.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

// One taker at a time is the rule, and costs no system call.
static _Alignas(16) char first[SCRATCH_BYTES];
static _Atomic bool first_is_taken;

void *scratch_take(void) {
    if (!atomic_exchange(&first_is_taken, true)) return first;
    long pages = SYSCALL(mmap, NULL, SCRATCH_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return syscall_failed(pages) ? NULL : (void *)pages;
}

void scratch_give_back(void *scratch) {
    if (scratch == first)
        first_is_taken = false;
    else if (scratch)
        SYSCALL(munmap, scratch, SCRATCH_BYTES);
}
