/* leaksweep.h: leak checks and a collector's controls, for C and C++.
 *
 * A program that includes this needs no link flag. Where libleaksweep.so is neither preloaded nor linked,
 * each call does the harmless thing, and a weak reference behaves as a strong one.
 * Any thread may make these calls; a signal handler may not. Where a call takes a block, any pointer into
 * the block will do. What was said of a block ends when it is freed or reallocated.
 */
#ifndef LEAKSWEEP_H
#define LEAKSWEEP_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef LEAKSWEEP_API
#define LEAKSWEEP_API static __inline__ __attribute__((unused))
#define LEAKSWEEP_FORWARDS
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A program that links -lleaksweep may define this. It returns options as in LEAKSWEEP_OPTIONS, which
 * overrides them. It runs before the program's constructors. */
__attribute__((visibility("default"))) const char *leaksweep_default_options(void);

/* 1 if the library serves this process's allocations. */
LEAKSWEEP_API int leaksweep_active(void);

/* ---- Leak checks ---- */

/* What a check returns if it could not be made. It is never taken for 0. */
#define LEAKSWEEP_NOT_CHECKED ((size_t)-1)

/* Prints what is lost now, and returns the bytes lost so far, those that were reclaimed included.
 * Suppressions and the baseline apply. */
LEAKSWEEP_API size_t leaksweep_check(void);

/* The end of a scope prints what was allocated inside it, by any thread, and is lost; and returns its bytes.
 * Scopes nest, and hold off collection. */
LEAKSWEEP_API void leaksweep_scope_begin(void);
LEAKSWEEP_API size_t leaksweep_scope_end(void);

/* Saves a .leaks file. Returns 0, or -1 if it could not. */
LEAKSWEEP_API int leaksweep_snapshot(const char *path);

/* The block and what it holds are never reported or reclaimed. */
LEAKSWEEP_API void leaksweep_ignore(const void *block);

/* ---- Collection, if the reclaim option is on ---- */

/* Returns once what was unreachable at the call has been dealt with. Does nothing while disabled. */
LEAKSWEEP_API void leaksweep_collect(void);

/* These nest, and hold off collection in the whole process. */
LEAKSWEEP_API void leaksweep_disable(void);
LEAKSWEEP_API void leaksweep_enable(void);

/* ---- Roots ---- */

/* Keeps a block whose pointer is hidden. Each add needs its own remove. */
LEAKSWEEP_API void leaksweep_add_root(const void *block);
LEAKSWEEP_API void leaksweep_remove_root(const void *block);

/* Scans memory that would not be scanned otherwise, such as a device's. */
LEAKSWEEP_API void leaksweep_add_range(const void *start, size_t size);
LEAKSWEEP_API void leaksweep_remove_range(const void *start);

/* The block holds no pointers: scans skip it, and nothing in it keeps another block. */
LEAKSWEEP_API void leaksweep_no_pointers(const void *block);

/* ---- Weak references ---- */

typedef struct leaksweep_weak leaksweep_weak;

/* NULL if memory is short, or if the target has been freed. */
LEAKSWEEP_API leaksweep_weak *leaksweep_weak_new(void *target);
/* The target, or NULL once it is collected or freed. */
LEAKSWEEP_API void *leaksweep_weak_get(leaksweep_weak *weak);
LEAKSWEEP_API void leaksweep_weak_free(leaksweep_weak *weak);

/* ---- Finalizers ---- */

typedef void leaksweep_finalizer(void *block, void *data);

/* Queues the finalizer once the block is unreachable. A NULL finalizer removes it, and so does free.
 * `data` is a root meanwhile. Returns 1 if it was set. */
LEAKSWEEP_API int leaksweep_set_finalizer(void *block, leaksweep_finalizer *finalizer, void *data);

/* Runs the queue on this thread, most recently set first, and returns how many ran. Blocks that became
 * unreachable together, as in a cycle, are queued together, and all that they hold is still intact. */
LEAKSWEEP_API size_t leaksweep_run_finalizers(void);

/* ---- Statistics ---- */

#define LEAKSWEEP_SIZE_CLASSES_MAX 128

struct leaksweep_size_class {
    uint64_t slot_bytes; /* 0 for the blocks that are too large for any slot */
    uint64_t blocks;
    uint64_t bytes; /* as the program asked for them */
};

struct leaksweep_statistics {
    uint64_t heap_in_use, heap_free; /* bytes */
    uint64_t cycles;
    uint64_t mark_ns, sweep_ns, longest_pause_ns, total_pause_ns;
    uint64_t reclaimed_blocks, reclaimed_bytes, spilled_bytes;
    uint64_t size_class_count; /* of those that have blocks */
    struct leaksweep_size_class size_classes[LEAKSWEEP_SIZE_CLASSES_MAX];
};

/* Takes time in proportion to the number of blocks. */
LEAKSWEEP_API void leaksweep_stats(struct leaksweep_statistics *stats);

/* ---- No-allocation regions ---- */

/* An allocation on this thread between the two succeeds, is reported with its stack, and fails the run.
 * They nest. */
LEAKSWEEP_API void leaksweep_no_alloc_begin(void);
LEAKSWEEP_API void leaksweep_no_alloc_end(void);

/* ---- The rest is how each call finds the library, if it is there ---- */

#ifdef LEAKSWEEP_FORWARDS

static __inline__ void *leaksweep_look_up_(void **known, const char *name) {
    void *function = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!function) {
        function = dlsym(NULL, name);
        if (!function && dlerror()) function = (void *)known;
        __atomic_store_n(known, function, __ATOMIC_RELAXED);
    }
    return function == (void *)known ? NULL : function;
}

#define LEAKSWEEP_FIND_(name)                                                                                \
    static void *known;                                                                                      \
    void *address = leaksweep_look_up_(&known, #name);                                                       \
    __typeof__(name) *function;                                                                              \
    memcpy(&function, &address, sizeof function)

#define LEAKSWEEP_ACTION_(name, parameters, arguments, otherwise)                                            \
    LEAKSWEEP_API void name parameters {                                                                     \
        LEAKSWEEP_FIND_(name);                                                                               \
        if (function)                                                                                        \
            function arguments;                                                                              \
        else                                                                                                 \
            (void)(otherwise);                                                                               \
    }

#define LEAKSWEEP_QUERY_(type, name, parameters, arguments, otherwise)                                       \
    LEAKSWEEP_API type name parameters {                                                                     \
        LEAKSWEEP_FIND_(name);                                                                               \
        return function ? function arguments : (otherwise);                                                  \
    }

static __inline__ leaksweep_weak *leaksweep_strong_new_(void *target) {
    void **cell = (void **)malloc(sizeof *cell);
    if (cell) *cell = target;
    return (leaksweep_weak *)cell;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
LEAKSWEEP_QUERY_(int, leaksweep_active, (void), (), 0)
LEAKSWEEP_QUERY_(size_t, leaksweep_check, (void), (), 0)
LEAKSWEEP_ACTION_(leaksweep_scope_begin, (void), (), 0)
LEAKSWEEP_QUERY_(size_t, leaksweep_scope_end, (void), (), 0)
LEAKSWEEP_QUERY_(int, leaksweep_snapshot, (const char *path), (path), -1)
LEAKSWEEP_ACTION_(leaksweep_ignore, (const void *block), (block), 0)
LEAKSWEEP_ACTION_(leaksweep_collect, (void), (), 0)
LEAKSWEEP_ACTION_(leaksweep_disable, (void), (), 0)
LEAKSWEEP_ACTION_(leaksweep_enable, (void), (), 0)
LEAKSWEEP_ACTION_(leaksweep_add_root, (const void *block), (block), 0)
LEAKSWEEP_ACTION_(leaksweep_remove_root, (const void *block), (block), 0)
LEAKSWEEP_ACTION_(leaksweep_add_range, (const void *start, size_t size), (start, size), 0)
LEAKSWEEP_ACTION_(leaksweep_remove_range, (const void *start), (start), 0)
LEAKSWEEP_ACTION_(leaksweep_no_pointers, (const void *block), (block), 0)
LEAKSWEEP_QUERY_(leaksweep_weak *, leaksweep_weak_new, (void *target), (target), leaksweep_strong_new_(target))
LEAKSWEEP_QUERY_(void *, leaksweep_weak_get, (leaksweep_weak *weak), (weak), weak ? *(void **)weak : NULL)
LEAKSWEEP_ACTION_(leaksweep_weak_free, (leaksweep_weak *weak), (weak), free(weak))
LEAKSWEEP_QUERY_(int, leaksweep_set_finalizer, (void *block, leaksweep_finalizer *finalizer, void *data),
                 (block, finalizer, data), 0)
LEAKSWEEP_QUERY_(size_t, leaksweep_run_finalizers, (void), (), 0)
LEAKSWEEP_ACTION_(leaksweep_stats, (struct leaksweep_statistics *stats), (stats), memset(stats, 0, sizeof *stats))
LEAKSWEEP_ACTION_(leaksweep_no_alloc_begin, (void), (), 0)
LEAKSWEEP_ACTION_(leaksweep_no_alloc_end, (void), (), 0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
