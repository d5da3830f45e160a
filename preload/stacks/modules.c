#include "stacks/modules.h"

#include "base/vector.h"
#include "stacks/guard.h"
#include "stacks/stacks.h"

#include <dlfcn.h>
#include <string.h>

enum { POOL_BYTES = 64 << 10 };

struct load {
    const struct link_map *map;
    const void *inside; // an address in it
    uintptr_t bias;
    uint32_t index;
};

struct entry {
    const struct stack_module *module;
};

static VECTOR(struct entry) modules;
static VECTOR(struct load) loads;
// Modules and their paths never move, since callers keep pointers to them.
static struct range pool;

static bool is_same(const struct stack_module *a, const struct stack_module *b) {
    return memcmp(&a->identity, &b->identity, sizeof a->identity) == 0 && strcmp(a->path, b->path) == 0;
}

static uint32_t find_or_add(const struct image *image) {
    if (pool.end - pool.start < sizeof(struct stack_module) + PATH_MAX) {
        uintptr_t start = (uintptr_t)memory_map(POOL_BYTES);
        if (!start) return LEAKS_NO_MODULE;
        pool = (struct range){start, start + POOL_BYTES};
    }
    struct stack_module *module = (struct stack_module *)pool.start;
    char *path = (char *)(module + 1);
    image_path(image, path);
    *module = (struct stack_module){path, image_identity(image)};
    for (uint32_t index = 0; index < modules.count; index++)
        if (is_same(modules.items[index].module, module)) return index;
    if (modules.count == LEAKS_NO_MODULE || !VECTOR_RESERVE(&modules, modules.count + 1))
        return LEAKS_NO_MODULE;
    pool.start = ROUND_UP((uintptr_t)path + strlen(path) + 1, _Alignof(struct stack_module));
    modules.items[modules.count].module = module;
    return (uint32_t)modules.count++;
}

uint32_t modules_index(const struct image *image, bool *arrived) {
    *arrived = false;
    for (size_t i = loads.count; i-- > 0;)
        if (loads.items[i].map == image->map && loads.items[i].bias == image->map->l_addr)
            return loads.items[i].index;
    uint32_t index = VECTOR_RESERVE(&loads, loads.count + 1) ? find_or_add(image) : LEAKS_NO_MODULE;
    if (index == LEAKS_NO_MODULE) return index;
    loads.items[loads.count++] = (struct load){image->map, image->map->l_ld, image->map->l_addr, index};
    *arrived = true;
    return index;
}

void modules_find_unloaded(void (*unloaded)(uint32_t index, uintptr_t bias)) {
    for (size_t i = loads.count; i-- > 0;) {
        struct load load = loads.items[i];
        struct dl_find_object found;
        if (_dl_find_object((void *)load.inside, &found) == 0 && found.dlfo_link_map == load.map) continue;
        loads.items[i] = loads.items[--loads.count];
        unloaded(load.index, load.bias);
    }
}

size_t stack_module_count(void) {
    return modules.count;
}

const struct stack_module *stack_module_get(size_t index) {
    bool entered = guard_begin_reading();
    const struct stack_module *module = modules.items[index].module;
    guard_end_reading(entered);
    return module;
}

bool stack_module_locate(uintptr_t address, leaks_address *located) {
    struct image image;
    if (!image_find(address, &image) || !image_segment_at(&image, address).end) return false;
    bool entered = guard_begin_reading();
    bool arrived;
    uint64_t index = modules_index(&image, &arrived);
    guard_end_reading(entered);
    *located = index << LEAKS_MODULE_SHIFT | (address - image.map->l_addr);
    return index != LEAKS_NO_MODULE;
}
