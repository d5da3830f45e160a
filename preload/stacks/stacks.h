// Turns the call stack of an allocation into a small number, and that number back into frames.
//
// Nothing here calls malloc, changes errno, opens a descriptor or takes the loader's lock.
#pragma once

#include "arch_frame.h"
#include "format/leaks_file.h"
#include "prelude/compiler.h"
#include "prelude/range.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Never 0. STACK_UNKNOWN has no frames, and stands in when memory or ids run out.
typedef uint32_t stack_id;
enum { STACK_ID_BITS = 23, STACK_UNKNOWN = 1, STACK_PENDING };

// May be called again once the options are known; stacks that were captured earlier stay valid.
// With `verify`, each stack is compared with libunwind's own, and a difference is printed to stderr.
void stacks_configure(unsigned depth, bool verify);
// Code in this range that has no unwind tables keeps frame pointers. Before it has run.
void stacks_follow_frame_pointers(struct range code);

// One thread's recent stacks. NULL if memory is short.
struct stack_cache;
struct stack_cache *stack_cache_create(void);
// Readies the cache for the calling thread, whose stack is [low, high): both 0 if that is not known.
// Whenever a stack pointer lies in it, all from there to `high` must be mapped.
void stack_cache_adopt(struct stack_cache *cache, uintptr_t low, uintptr_t high);

// The fast path. The library's own frames are left out. With a lock held it may give STACK_UNKNOWN. After
// stacks_allow_pending() it may give STACK_PENDING.
// The id is to be stored where a pruning will find it before the thread captures again.
stack_id stack_capture(struct stack_cache *cache, enum leaks_allocator allocator, uintptr_t pc, uintptr_t sp,
                       uintptr_t bp);

// ---- Putting a look-up off ----
// Finding the id of a rare stack means waiting for memory. While the process has one thread, a capture may
// instead end with a prefetch, and give STACK_PENDING. The look-up is made when the next rare stack comes,
// and only if the block is still there.

// Allows that. `resolve` gets what was passed to stack_defer(), and may call stack_look_up_pending().
void stacks_allow_pending(void (*resolve)(void *owner, struct stack_cache *cache));

// One of these two must end a capture that gave STACK_PENDING. `owner` may be NULL.
void stack_defer(struct stack_cache *cache, void *owner);
stack_id stack_resolve(struct stack_cache *cache);

stack_id stack_look_up_pending(struct stack_cache *cache);
// In a stopped world, before ids are read.
void stacks_resolve_pending(void);

// ---- Other threads and modules ----

// The stack pointer of the outermost frame that can be reached from another, stopped thread's registers.
// `interrupted` says that pc is not a return address, and `link` is then context_link(). Reads only
// [origin.sp, high).
uintptr_t stack_outermost(struct stack_origin origin, bool interrupted, uintptr_t link, uintptr_t high);

// To be called after dlclose, since other code may come at the same addresses.
void stacks_forget_unloaded(void);

// ---- Reading: with or without stacks_lock(). They may map memory. ----

struct stack_description {
    enum leaks_allocator allocator;
    bool truncated;
    unsigned frame_count;
    leaks_address frames[LEAKS_DEPTH_MAX]; // with the indices of stack_module_get()
};
void stack_describe(stack_id id, struct stack_description *description);

// All ids so far are below this.
stack_id stack_id_limit(void);

// Modules are remembered after they are unloaded.
struct stack_module {
    const char *path; // absolute
    struct leaks_module identity;
};
size_t stack_module_count(void);
const struct stack_module *stack_module_get(size_t index);
// False unless a loaded module's segments contain the address.
bool stack_module_locate(uintptr_t address, leaks_address *located);

// ---- Dropping stacks that no block uses ----

// Whenever the depot has grown enough, a capture ends by calling `prune`, which is to call stacks_prune().
void stacks_on_growth(void (*prune)(void));
// Other threads keep running. `keep_used` calls stack_keep() with each id in use, and returns how many
// blocks it visited, which paces the next pruning. It runs without this module's locks, and one thread
// prunes at a time. An id that a thread has just captured, and not stored yet, stays valid.
void stacks_prune(size_t (*keep_used)(void));
void stack_keep(stack_id id);

// Held across fork.
void stacks_lock(void);
void stacks_unlock(void);
