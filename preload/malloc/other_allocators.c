#include "malloc/other_allocators.h"

#include "base/text.h"
#include "libc/module_list.h"
#include "malloc/other_calls.h"
#include "process/process.h"

#include <string.h>

static const char *const signatures[] = {"mallocx", "mi_malloc", "tc_malloc", "scalable_malloc"};
static const struct link_map *taken_over;

static bool is_served(const char *name) {
    for (size_t i = 0; i < other_call_count; i++)
        if (*name == *other_calls[i].name && strcmp(name, other_calls[i].name) == 0) return true;
    return false;
}

// Such as mimalloc's heaps, which free all their blocks at once.
static bool is_beyond_us(const char *name) {
    static const char *const tuning[] = {
        "mi_option_", "mi_stats_",  "mi_register_", "mi_reserve_",      "mi_thread_",          "mi_process_",
        "mi_collect", "mi_version", "mi_debug_",    "mi_is_redirected", "scalable_allocation_"};
    if (!text_after(name, "mi_") && !text_after(name, "scalable_")) return false;
    for (size_t i = 0; i < COUNT_OF(tuning); i++)
        if (text_after(name, tuning[i])) return false;
    return !is_served(name);
}

static bool handles_blocks(const char *name) {
    return is_served(name) || is_beyond_us(name);
}

// The first in the order of search, or NULL.
static const struct link_map *module_with(const struct link_map *map, const char *name) {
    while (map && !symbols_find_export(map, name, NULL)) map = map->l_next;
    return map;
}

static bool defines_malloc(const struct link_map *map) {
    return symbols_find_export(map, "malloc", NULL) != NULL;
}

// A module that defines malloc on top of the allocator is out of use, since ours comes first.
static bool is_called(const struct link_map *first, const struct link_map *allocator,
                      bool (*test)(const char *)) {
    for (const struct link_map *map = first; map; map = map->l_next)
        if (map != allocator && !defines_malloc(map) && symbols_imports_any(map, allocator, test))
            return true;
    return false;
}

// The allocator's calls to itself stay its own: tcmalloc repeats one until that has initialized it.
static void take_over(const struct link_map *first, const struct link_map *allocator) {
    struct import calls[OTHER_CALLS_MAX];
    struct import originals[OTHER_CALLS_MAX];
    size_t count = 0;
    for (const struct import *call = other_calls; call != other_calls + other_call_count; call++) {
        if (module_with(first, call->name) != allocator) continue;
        originals[count] = (struct import){call->name, symbols_find_function(allocator, call->name, NULL)};
        calls[count++] = *call;
    }
    other_calls_start(allocator);
    for (const struct link_map *map = first; map; map = map->l_next) {
        struct image image;
        if (!image_find((uintptr_t)map->l_ld, &image)) continue;
        if (map != allocator) {
            symbols_redirect_imports(&image, calls, count);
            continue;
        }
        symbols_redirect_imports(&image, originals, count);
        symbols_redirect_exports(&image, calls, count);
        if (process.plain_operators)
            symbols_redirect_imports(
                &image, &(struct import){"_Znwm", (void (*)(void))other_calls_new_for_allocator}, 1);
    }
}

// Only an allocator that stands in for malloc lets its blocks mix with malloc's.
void other_allocators_take_over(void) {
    const struct link_map *first = module_list_first();
    for (size_t i = 0; i < COUNT_OF(signatures) && !taken_over; i++) {
        const struct link_map *allocator = module_with(first, signatures[i]);
        if (!allocator || !defines_malloc(allocator) || is_called(first, allocator, is_beyond_us)) continue;
        take_over(first, allocator);
        taken_over = allocator;
    }
}

void other_allocators_note_unserved(void *unused) {
    (void)unused;
    const struct link_map *first = module_list_first();
    for (size_t i = 0; i < COUNT_OF(signatures) && !process.own_malloc; i++) {
        const struct link_map *allocator = module_with(first, signatures[i]);
        if (allocator && is_called(first, allocator, allocator == taken_over ? is_beyond_us : handles_blocks))
            process.second_heap = true;
    }
}
