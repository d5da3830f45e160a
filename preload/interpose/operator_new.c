// C++'s operator new and delete, by their mangled names.
//
// The C++ runtime's own operator takes over when memory is short: it knows the new_handler and how to throw.
// It also does when the program has replaced some operators, since the standard has the others call those.

#include "libc/image.h"
#include "libc/next.h"
#include "lifecycle/start.h"
#include "malloc/allocation.h"
#include "process/process.h"

#include <dlfcn.h>
#include <stdlib.h>

// Every form fits this: after the size or the pointer come up to two of a size, an alignment and a tag.
typedef void *operator_function(uintptr_t first, uintptr_t second, uintptr_t third);

// The runtime may have been loaded for one plugin alone.
static operator_function *find_in_runtime(const char *symbol, uintptr_t pc) {
    void *function = dlsym(RTLD_NEXT, symbol);
    struct image caller;
    if (!function && image_find(pc, &caller) && !image_is_program(&caller)) {
        void *module = dlopen(caller.map->l_name, RTLD_LAZY | RTLD_NOLOAD);
        function = module ? dlsym(module, symbol) : NULL;
        if (module) dlclose(module);
    }
    return (operator_function *)function;
}

// Until the library has started, it is not known whether the program has operators of its own.
static NOINLINE operator_function *runtime_operator(struct next *next) {
    library_start();
    return process.plain_operators ? NULL : (operator_function *)next_find(next);
}

static NOINLINE void *fail_in_runtime(const char *symbol, uintptr_t pc, size_t size, uintptr_t second,
                                      uintptr_t third) {
    operator_function *function = find_in_runtime(symbol, pc);
    if (function) return function(size, second, third);
    if (!strstr(symbol, "nothrow")) abort();
    return NULL;
}

#define DEFINE_NEW(symbol, allocator, alignment)                                                             \
    EXPORT void *symbol(size_t size, uintptr_t second, uintptr_t third);                                     \
    void *symbol(size_t size, uintptr_t second, uintptr_t third) {                                           \
        static struct next next = {.name = #symbol};                                                         \
        operator_function *theirs = LIKELY(process.plain_operators) ? NULL : runtime_operator(&next);        \
        if (theirs) return theirs(size, second, third);                                                      \
        struct stack_origin origin = STACK_ORIGIN();                                                         \
        void *pointer = allocate_aligned(size, alignment, LEAKS_BY_##allocator, origin);                     \
        return LIKELY(pointer) ? pointer : fail_in_runtime(#symbol, origin.pc, size, second, third);         \
    }

#define DEFINE_DELETE(symbol)                                                                                \
    EXPORT void symbol(void *pointer, uintptr_t second, uintptr_t third);                                    \
    void symbol(void *pointer, uintptr_t second, uintptr_t third) {                                          \
        static struct next next = {.name = #symbol};                                                         \
        operator_function *theirs = LIKELY(process.plain_operators) ? NULL : runtime_operator(&next);        \
        if (theirs)                                                                                          \
            theirs((uintptr_t)pointer, second, third);                                                       \
        else                                                                                                 \
            DEALLOCATE(pointer);                                                                             \
    }

DEFINE_NEW(_Znwm, NEW, 0UL)
DEFINE_NEW(_Znam, NEW_ARRAY, 0UL)
DEFINE_NEW(_ZnwmRKSt9nothrow_t, NEW_NOTHROW, 0UL)
DEFINE_NEW(_ZnamRKSt9nothrow_t, NEW_ARRAY_NOTHROW, 0UL)
DEFINE_NEW(_ZnwmSt11align_val_t, NEW_ALIGNED, second)
DEFINE_NEW(_ZnamSt11align_val_t, NEW_ARRAY_ALIGNED, second)
DEFINE_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, NEW_ALIGNED_NOTHROW, second)
DEFINE_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, NEW_ARRAY_ALIGNED_NOTHROW, second)

DEFINE_DELETE(_ZdlPv)
DEFINE_DELETE(_ZdaPv)
DEFINE_DELETE(_ZdlPvm)
DEFINE_DELETE(_ZdaPvm)
DEFINE_DELETE(_ZdlPvRKSt9nothrow_t)
DEFINE_DELETE(_ZdaPvRKSt9nothrow_t)
DEFINE_DELETE(_ZdlPvSt11align_val_t)
DEFINE_DELETE(_ZdaPvSt11align_val_t)
DEFINE_DELETE(_ZdlPvmSt11align_val_t)
DEFINE_DELETE(_ZdaPvmSt11align_val_t)
DEFINE_DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
DEFINE_DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
