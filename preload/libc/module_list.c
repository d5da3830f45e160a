#include "libc/module_list.h"

#include "os/memory.h"
#include "prelude/compiler.h"

enum { REGION_SHIFT = 40, MODULES_MAX = 1 << 16 };

// glibc's struct dl_find_object, which older headers lack.
struct found_object {
    uint64_t flags;
    uintptr_t start, end;
    const struct link_map *map;
    uint64_t rest[8];
};
__attribute__((weak)) int find_object(uintptr_t address, struct found_object *found) SYMBOL(_dl_find_object);

const struct link_map *module_list_first(void) {
    return _r_debug.r_map;
}

// An entry that was freed may hold anything. The loader's first entries lie together, and so do the later
// ones, in the heap. So only a link that leads far away has to be tried out.
const struct link_map *module_list_next(const struct link_map *map) {
    const struct link_map *next = __atomic_load_n(&map->l_next, __ATOMIC_ACQUIRE);
    bool is_near = ((uintptr_t)next ^ (uintptr_t)map) >> REGION_SHIFT == 0;
    return next && (is_near || memory_is_readable((uintptr_t)next)) ? next : NULL;
}

// A library lies at its bias, unless it was linked for a fixed address.
const struct link_map *module_list_search(uintptr_t address) {
    const struct link_map *nearest = NULL;
    const struct link_map *map = module_list_first();
    for (int count = 0; map && count < MODULES_MAX; count++, map = module_list_next(map))
        if (map->l_addr <= address && (!nearest || map->l_addr > nearest->l_addr)) nearest = map;
    return nearest;
}

bool module_list_is_searched(void) {
    return !find_object;
}

const struct link_map *module_list_find(uintptr_t address, uintptr_t *start) {
    struct found_object found = {0};
    if (module_list_is_searched())
        found.start = (found.map = module_list_search(address)) ? found.map->l_addr : 0;
    else if (find_object(address, &found) != 0)
        return NULL;
    *start = found.start;
    return found.map;
}
