#include "stacks/reach.h"

#include "os/syscall.h"

#include <errno.h>

// The kernel copies the new mask before it looks at the operation, which is none that it knows.
bool reach_probe(uintptr_t address) {
    uintptr_t page = ROUND_DOWN(address, PAGE_BYTES);
    return page && SYSCALL(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool reach_allows(struct reach *reach, uintptr_t sp, uintptr_t address) {
    if (address % sizeof(uintptr_t)) return false;
    if (reach->confined) return range_contains(reach->stack, address);
    if (range_contains(reach->stack, sp) && address >= sp) return address < reach->stack.end;
    uintptr_t last = address | (PAGE_BYTES - 1);
    uintptr_t *known = &reach->pages[(address / PAGE_BYTES * 0x9e3779b97f4a7c15U >> 32) % REACH_PAGES];
    if (*known == last) return true;
    if (!reach_probe(address)) return false;
    *known = last;
    return true;
}
