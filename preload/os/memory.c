#include "os/memory.h"

#include "os/lock.h"
#include "os/syscall.h"
#include "prelude/compiler.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

// Most processes never outgrow the first table. A later one is a mapping that lists itself.
static struct range first_table[64];
static struct range *table = first_table;
static size_t count, capacity = COUNT_OF(first_table);
static struct lock lock;
static _Atomic bool avoiding_locks;

static struct range *find(const void *start) {
    struct range *range = table + count - 1;
    while (range->start != (uintptr_t)start) range--;
    return range;
}

static struct range pages_at(long start, size_t size) {
    return (struct range){(uintptr_t)start, (uintptr_t)start + ROUND_UP(size, PAGE_BYTES)};
}

static long map_plainly(size_t size, int sharing, long fd) {
    return SYSCALL(mmap, NULL, size, PROT_READ | PROT_WRITE,
                   sharing | (fd < 0 ? MAP_ANONYMOUS : 0) | MAP_NORESERVE, fd);
}

// A mapping that grows stays unlocked, so only its first page ever counts. Shared memory cannot grow.
static long map_pages(size_t size, int sharing, long fd) {
    if (!avoiding_locks) return map_plainly(size, sharing, fd);
    size_t first_size = sharing == MAP_PRIVATE ? PAGE_BYTES : size;
    long first = map_plainly(first_size, sharing, fd);
    if (syscall_failed(first)) return first;
    SYSCALL(munlock, first, first_size);
    long whole = SYSCALL(mremap, first, first_size, size, MREMAP_MAYMOVE);
    if (syscall_failed(whole)) SYSCALL(munmap, first, first_size);
    return whole;
}

void memory_avoid_locking(void) {
    avoiding_locks = true;
}

// The kernel copies the new mask before it looks at the operation, which is none that it knows.
bool memory_is_readable(uintptr_t address) {
    uintptr_t page = ROUND_DOWN(address, PAGE_BYTES_MIN);
    return page && SYSCALL(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

static void unmap_locked(void *start) {
    struct range *range = find(start);
    SYSCALL(munmap, start, range->end - range->start);
    *range = table[--count];
}

static bool make_room(void) {
    if (count + 1 < capacity) return true;
    size_t size = 4 * capacity * sizeof *table;
    long larger = map_pages(size, MAP_PRIVATE, -1);
    if (syscall_failed(larger)) return false;
    struct range *old = table;
    table = memcpy((void *)larger, old, count * sizeof *table);
    capacity *= 4;
    table[count++] = pages_at(larger, size);
    if (old != first_table) unmap_locked(old);
    return true;
}

static void *map_recorded(size_t size, int sharing, long fd) {
    lock_acquire(&lock, RANK_MEMORY);
    long start = make_room() ? map_pages(size, sharing, fd) : -1;
    if (!syscall_failed(start)) table[count++] = pages_at(start, size);
    lock_release(&lock, RANK_MEMORY);
    return syscall_failed(start) ? NULL : (void *)start;
}

void *memory_map(size_t size) {
    return map_recorded(size, MAP_PRIVATE, -1);
}

void *memory_map_shared(size_t size) {
    return map_recorded(size, MAP_SHARED, -1);
}

void *memory_map_file(long fd, size_t size) {
    return map_recorded(size, MAP_SHARED, fd);
}

void *memory_resize(void *start, size_t size) {
    if (!start) return memory_map(size);
    lock_acquire(&lock, RANK_MEMORY);
    struct range *range = find(start);
    long moved = SYSCALL(mremap, start, range->end - range->start, size, MREMAP_MAYMOVE);
    if (!syscall_failed(moved)) *range = pages_at(moved, size);
    lock_release(&lock, RANK_MEMORY);
    return syscall_failed(moved) ? NULL : (void *)moved;
}

void memory_unmap(void *start) {
    if (!start) return;
    lock_acquire(&lock, RANK_MEMORY);
    unmap_locked(start);
    lock_release(&lock, RANK_MEMORY);
}

size_t memory_list(struct range *ranges, size_t room) {
    lock_acquire(&lock, RANK_MEMORY);
    size_t listed = count;
    if (listed && listed <= room) memcpy(ranges, table, listed * sizeof *table);
    lock_release(&lock, RANK_MEMORY);
    return listed;
}

void memory_lock(void) {
    lock_acquire(&lock, RANK_MEMORY);
}

void memory_unlock(void) {
    lock_release(&lock, RANK_MEMORY);
}
