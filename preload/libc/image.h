// Reads the ELF headers of a loaded module, without the loader's lock.
#pragma once

#include "format/leaks_file.h"
#include "os/memory.h"

#include <limits.h>
#include <link.h>

struct image {
    const struct link_map *map;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

// False if no loaded module covers the address.
bool image_find(uintptr_t address, struct image *image);

// Where the first segment of the type lies. Empty if there is none.
struct range image_segment(const struct image *image, uint32_t type);
// The readable segment that contains the address. Empty if there is none.
struct range image_segment_at(const struct image *image, uintptr_t address);

// What the loader gave that segment.
int image_protection_at(const struct image *image, uintptr_t address);

// The content of the first such note. Empty if there is none.
struct range image_note(const struct image *image, const char *owner, uint32_t type);

// The dynamic loader's code. Empty if it cannot be found.
struct range image_loader_code(void);

bool image_is_program(const struct image *image);
struct leaks_module image_identity(const struct image *image);
void image_path(const struct image *image, char path[PATH_MAX]);
