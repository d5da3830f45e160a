// Numbers the modules that frames lie in, and notices when they are unloaded. All calls need the lock.
#pragma once

#include "libc/image.h"

// The module's index, or LEAKS_NO_MODULE if memory or indices have run out.
// `arrived` tells whether it was not known to be loaded before.
uint32_t modules_index(const struct image *image, bool *arrived);

// Calls `unloaded` with the index and bias of each module that has gone since it was last seen.
void modules_find_unloaded(void (*unloaded)(uint32_t index, uintptr_t bias));
