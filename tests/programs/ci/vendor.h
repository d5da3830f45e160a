// A third party's library, with a leak of its own.
#pragma once

#include <stddef.h>

void *vendor_alloc(size_t size);
// Leaks 40 bytes.
void vendor_open(void);
void vendor_each(void (*callback)(void));
