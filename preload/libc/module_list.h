// The loader's list of modules, read without its lock: a thread that holds that may be waiting for one of
// ours.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// The modules are listed in the order in which they are searched.
const struct link_map *module_list_first(void);
// NULL at the end. Another thread may unload modules meanwhile, and the list then seems to end early.
const struct link_map *module_list_next(const struct link_map *map);

// The only module that could cover the address, or NULL. Its ELF header most likely lies at *start.
const struct link_map *module_list_find(uintptr_t address, uintptr_t *start);
// The same by a search of the list, which glibc before 2.35 leaves to us.
const struct link_map *module_list_search(uintptr_t address);
// If this is false, what was found does cover the address, and is readable.
bool module_list_is_searched(void);
