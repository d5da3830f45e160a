// What syscall() shares with the wrappers of madvise and mprotect.
#pragma once

#include <stddef.h>

void memory_watch_advice(void *start, size_t size, int advice);
void memory_watch_protection(void *start, size_t size);
