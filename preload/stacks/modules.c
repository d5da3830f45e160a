#include "stacks/modules.h"

#include "libc/module_list.h"
#include "stacks/guard.h"
#include "stacks/stacks.h"
#include "stacks/store.h"

#include <string.h>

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

static bool is_same(const struct stack_module *a, const struct stack_module *b) {
    return memcmp(&a->identity, &b->identity, sizeof a->identity) == 0 && strcmp(a->path, b->path) == 0;
}

static uint32_t find_or_add(const struct image *image) {
    static char path[PATH_MAX];
    image_path(image, path);
    struct stack_module found = {path, image_identity(image)};
    for (uint32_t index = 0; index < modules.count; index++)
        if (is_same(modules.items[index].module, &found)) return index;
    if (modules.count == LEAKS_NO_MODULE || !STORE_RESERVE(&modules, modules.count + 1))
        return LEAKS_NO_MODULE;
    // It never moves, since callers keep pointers to it.
    size_t path_size = strlen(path) + 1;
    struct stack_module *module = store_take(sizeof *module + path_size);
    if (!module) return LEAKS_NO_MODULE;
    *module = (struct stack_module){memcpy(module + 1, path, path_size), found.identity};
    modules.items[modules.count].module = module;
    return (uint32_t)modules.count++;
}

uint32_t modules_index(const struct image *image, bool *arrived) {
    *arrived = false;
    for (size_t i = loads.count; i-- > 0;)
        if (loads.items[i].map == image->map && loads.items[i].bias == image->map->l_addr)
            return loads.items[i].index;
    uint32_t index = STORE_RESERVE(&loads, loads.count + 1) ? find_or_add(image) : LEAKS_NO_MODULE;
    if (index == LEAKS_NO_MODULE) return index;
    loads.items[loads.count++] = (struct load){image->map, image->map->l_ld, image->map->l_addr, index};
    *arrived = true;
    return index;
}

void modules_find_unloaded(void (*unloaded)(uint32_t index, uintptr_t bias)) {
    for (size_t i = loads.count; i-- > 0;) {
        struct load load = loads.items[i];
        uintptr_t start;
        if (module_list_find((uintptr_t)load.inside, &start) == load.map) continue;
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
