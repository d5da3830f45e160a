// The allocation calls of jemalloc, mimalloc and tcmalloc, served from our heap. Any of them may be given a
// block from malloc, and the other way round. They may be called wherever malloc may.
#pragma once

#include "libc/symbols.h"
#include "prelude/compiler.h"

enum { OTHER_CALLS_MAX = 128 };
extern HIDDEN const struct import other_calls[];
extern HIDDEN const size_t other_call_count;

// A block that such a library has made all the same is handed back to its own free and malloc_usable_size.
void other_calls_start(const struct link_map *allocator);

// operator new for the library's own objects, which are roots. tcmalloc drops one as it starts.
void *other_calls_new_for_allocator(size_t size);
