// Compares the heap's records with each other, in a stopped world. A span's header lies right after the last
// block of the span before, so a program that overruns a block may have spoiled it.
#pragma once

#include <stdbool.h>

// False if a scan could not rely on the headers. The checked build looks at every slot too.
bool heap_is_sound(void);
