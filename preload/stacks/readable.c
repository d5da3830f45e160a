#include "stacks/readable.h"

bool readable_allows(struct readable *readable, uintptr_t sp, uintptr_t address) {
    if (address % sizeof(uintptr_t)) return false;
    if (readable->confined) return range_contains(readable->stack, address);
    if (range_contains(readable->stack, sp) && address >= sp) return address < readable->stack.end;
    uintptr_t last = address | (PAGE_BYTES_MIN - 1);
    uintptr_t *known =
        &readable->pages[(address / PAGE_BYTES_MIN * 0x9e3779b97f4a7c15U >> 32) % READABLE_PAGES];
    if (*known == last) return true;
    if (!memory_is_readable(address)) return false;
    *known = last;
    return true;
}
