#include "stacks/readable.h"

#include "os/syscall.h"

#include <errno.h>

// The kernel copies the new mask before it looks at the operation, which is none that it knows.
bool readable_probe(uintptr_t address) {
    uintptr_t page = ROUND_DOWN(address, PAGE_BYTES);
    return page && SYSCALL(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool readable_allows(struct readable *readable, uintptr_t sp, uintptr_t address) {
    if (address % sizeof(uintptr_t)) return false;
    if (readable->confined) return range_contains(readable->stack, address);
    if (range_contains(readable->stack, sp) && address >= sp) return address < readable->stack.end;
    uintptr_t last = address | (PAGE_BYTES - 1);
    uintptr_t *known = &readable->pages[(address / PAGE_BYTES * 0x9e3779b97f4a7c15U >> 32) % READABLE_PAGES];
    if (*known == last) return true;
    if (!readable_probe(address)) return false;
    *known = last;
    return true;
}
