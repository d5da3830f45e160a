// Calls by which the program changes how its memory behaves, and dlclose.

#include "interpose/memory.h"

#include "heap/pages.h"
#include "os/lock.h"
#include "os/syscall.h"
#include "roots/declared.h"
#include "runtime/next.h"

#include <dlfcn.h>
#include <sys/mman.h>

DECLARE_NEXT(madvise);
DECLARE_NEXT(mprotect);
DECLARE_NEXT(dlclose);

void memory_watch_protection(void *start, size_t size) {
    if (size && heap_contains((uintptr_t)start) && !lock_any_held())
        pages_note_altered((struct range){(uintptr_t)start, (uintptr_t)start + MIN(size, page_map.bytes)});
}

void memory_watch_advice(void *start, size_t size, int advice) {
    struct range range = {(uintptr_t)start, (uintptr_t)start + ROUND_UP(size, PAGE_BYTES)};
    if (range_is_empty(range) || range.start % PAGE_BYTES || lock_any_held()) return;
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK) declared_note_uninherited(range);
    if (!heap_contains(range.start) || !heap_contains(range.end - 1)) return;
    pages_note_altered(range);
    // Spilled pages would come back from their file, where the program expects zeros.
    if ((advice == MADV_DONTNEED || advice == MADV_FREE) && pages_any_file_backed(range))
        SYSCALL(mmap, start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
}

EXPORT int madvise(void *start, size_t size, int advice) {
    int result = NEXT(madvise)(start, size, advice);
    // Afterwards, in case a spill came in between.
    if (result == 0 || advice == MADV_FREE) memory_watch_advice(start, size, advice);
    return result;
}

EXPORT int mprotect(void *start, size_t size, int protection) {
    memory_watch_protection(start, size);
    return NEXT(mprotect)(start, size, protection);
}

EXPORT int dlclose(void *module) {
    int result = NEXT(dlclose)(module);
    stacks_forget_unloaded();
    return result;
}
