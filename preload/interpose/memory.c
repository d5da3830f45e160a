// Calls by which the program changes how its memory behaves.

#include "interpose/memory.h"

#include "heap/pages.h"
#include "interpose/watched.h"
#include "malloc/customizing.h"
#include "os/lock.h"
#include "os/syscall.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>

static struct range range_of(long start, long size) {
    uintptr_t end;
    return (struct range){(uintptr_t)start, __builtin_add_overflow((uintptr_t)start, (uintptr_t)size, &end)
                                                ? UINTPTR_MAX
                                                : end};
}

static void keep_shared_pages_inherited(long *arguments) {
    if (!heap_contains((uintptr_t)arguments[0]) || (size_t)arguments[0] % PAGE_BYTES ||
        (size_t)arguments[1] > page_map.bytes)
        return;
    struct range pages = customizing_own_pages(range_of(arguments[0], ROUND_UP(arguments[1], PAGE_BYTES)));
    arguments[0] = (long)pages.start;
    arguments[1] = (long)range_length(pages);
}

static struct range range_to_watch(long request, const struct uffdio_register *registration) {
    if ((unsigned)request != UFFDIO_REGISTER || !memory_is_readable((uintptr_t)registration))
        return (struct range){0};
    return range_of((long)registration->range.start, (long)registration->range.len);
}

void memory_watch_call(const struct call_frame *frame, long number, long *arguments) {
    struct range changed = range_of(arguments[0], arguments[1]);
    switch (number) {
    case SYS_madvise:
        if ((int)arguments[2] == MADV_DONTFORK) keep_shared_pages_inherited(arguments);
        break;
    case SYS_mremap:
        if (arguments[3] & MREMAP_FIXED) customizing_begin(frame, range_of(arguments[4], arguments[2]));
        break;
    case SYS_mmap:
        if (!(arguments[3] & MAP_FIXED)) return;
        break;
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mlock:
    case SYS_mlock2:
    case SYS_mbind: break;
    case SYS_shmat: changed = range_of(arguments[1], (arguments[2] & SHM_REMAP) != 0); break;
    case SYS_ioctl:
        changed = range_to_watch(arguments[1], (const struct uffdio_register *)arguments[2]);
        break;
    case SYS_mlockall:
        if (arguments[0] & MCL_FUTURE) memory_avoid_locking();
        if (!lock_any_held()) pages_become_frugal();
        return;
    default: return;
    }
    customizing_begin(frame, changed);
}

WATCH(memory_watch_call, madvise, madvise);
WATCH(memory_watch_call, mmap, mmap);
WATCH(memory_watch_call, mmap64, mmap);
WATCH(memory_watch_call, mremap, mremap);
WATCH(memory_watch_call, munmap, munmap);
WATCH(memory_watch_call, mprotect, mprotect);
WATCH(memory_watch_call, pkey_mprotect, pkey_mprotect);
WATCH(memory_watch_call, mlock, mlock);
WATCH(memory_watch_call, mlock2, mlock2);
WATCH(memory_watch_call, mlockall, mlockall);
WATCH(memory_watch_call, shmat, shmat);
WATCH(memory_watch_call, ioctl, ioctl);
