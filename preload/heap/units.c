#include "heap/units.h"

#include "libc/glibc.h"
#include "os/memory.h"
#include "os/syscall.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

enum { FIRST_ENTRIES = 1 << 12, OBSTACLE_UNITS = 1024, OBSTACLES_MAX = 4096 };
#define HEAP_BYTES_MAX (1UL << 44)

struct flag_words {
    uint64_t of[UNIT_FLAGS];
};

struct page_map page_map;
static size_t entry_capacity;
static struct flag_words *_Atomic flags;

// Far from where the kernel puts things, and with bytes that small numbers and text do not have.
// The first stack lies at the end of the address space, which may have as few as 39 bits.
static uintptr_t choose_base(void) {
    enum { USUAL_BITS = 47 };
    int bits = MIN(64 - __builtin_clzl(glibc_initial_stack()), USUAL_BITS);
    uint64_t random = (uintptr_t)&random >> 12;
    SYSCALL(getrandom, &random, sizeof random, GRND_NONBLOCK);
    uint64_t top = 0x11 + random % 14;
    uint64_t next = 0x91 + 2 * (random >> 8 & 0x1f);
    return ROUND_DOWN((top << 40 | next << 32) >> (USUAL_BITS - bits), 1UL << 32) | 0x81000000 |
           (random & 0x1ee00000);
}

// Readers take no lock, so outgrown tables stay mapped.
static bool reserve_tables(size_t count) {
    if (count <= entry_capacity) return true;
    size_t capacity = ROUND_UP(MAX(4 * count, FIRST_ENTRIES), 64);
    struct flag_words *larger = memory_map(capacity / 64 * sizeof *larger + capacity * sizeof(uint32_t));
    if (!larger) return false;
    uint32_t *entries = (uint32_t *)(larger + capacity / 64);
    if (flags) {
        memcpy(larger, flags, entry_capacity / 64 * sizeof *larger);
        memcpy(entries, page_map.entries, units_count() * sizeof *entries);
    }
    flags = larger;
    page_map.entries = entries;
    entry_capacity = capacity;
    return true;
}

static void publish(size_t count) {
    uintptr_t first = page_map.base;
    uintptr_t last = unit_address(count) - 1;
    page_map.lowest[1] = (uint8_t)(first >> 40);
    page_map.spread[1] = (uint8_t)((last >> 40) - (first >> 40));
    page_map.lowest[0] = (uint8_t)(first >> 32);
    page_map.spread[0] = (uint8_t)MIN((last >> 32) - (first >> 32), UINT8_MAX);
    page_map.bytes = count << UNIT_SHIFT;
}

long units_map(size_t first, size_t count, bool replace) {
    long result = SYSCALL(mmap, unit_address(first), count << UNIT_SHIFT, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | (replace ? MAP_FIXED : MAP_FIXED_NOREPLACE), -1);
    if (syscall_failed(result)) return result;
    if ((uintptr_t)result == unit_address(first)) return 0;
    SYSCALL(munmap, result, count << UNIT_SHIFT); // an emulator took the address as a hint
    return -EEXIST;
}

bool units_grow(size_t count) {
    if (!page_map.base) page_map.base = choose_base();
    size_t old_end = units_count();
    size_t first = old_end;
    long result = -EEXIST;
    for (int tries = 0; tries < OBSTACLES_MAX && first + count <= HEAP_BYTES_MAX >> UNIT_SHIFT; tries++) {
        result = units_map(first, count, false);
        if (result != -EEXIST) break;
        first += OBSTACLE_UNITS;
    }
    if (result != 0) return false;
    size_t end = first + count;
    if (!reserve_tables(end)) {
        SYSCALL(munmap, unit_address(first), count << UNIT_SHIFT);
        return false;
    }
    units_set(UNIT_UNMAPPED, old_end, first - old_end, true);
    publish(end);
    return true;
}

size_t units_set(enum unit_flag flag, size_t first, size_t count, bool value) {
    size_t changed = 0;
    for (size_t unit = first, end = first + count; unit < end; unit = ROUND_DOWN(unit, 64) + 64) {
        uint64_t mask = ~0UL >> (64 - MIN(end - unit, 64 - unit % 64)) << unit % 64;
        uint64_t *word = &flags[unit / 64].of[flag];
        uint64_t flips = (value ? ~*word : *word) & mask;
        *word ^= flips;
        changed += (size_t)__builtin_popcountl(flips);
    }
    return changed;
}

bool units_has(enum unit_flag flag, size_t unit) {
    return flags[unit / 64].of[flag] >> unit % 64 & 1;
}

static uint64_t matches(enum unit_flag flag, size_t unit, bool value) {
    uint64_t word = flags[unit / 64].of[flag];
    return value ? word : ~word;
}

size_t units_find(enum unit_flag flag, size_t from, size_t end, bool value) {
    for (size_t unit = from; unit < end; unit = ROUND_DOWN(unit, 64) + 64) {
        uint64_t found = matches(flag, unit, value) >> unit % 64;
        if (found) return MIN(unit + (size_t)__builtin_ctzl(found), end);
    }
    return end;
}

size_t units_find_last(enum unit_flag flag, size_t from, size_t end, bool value) {
    for (; end > from; end = ROUND_DOWN(end - 1, 64)) {
        uint64_t found = matches(flag, end - 1, value) << (63 - (end - 1) % 64);
        if (found) return MAX(end - (size_t)__builtin_clzl(found), from);
    }
    return from;
}
