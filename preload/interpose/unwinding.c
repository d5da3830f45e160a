// Exceptions and cancellation unwind through the wrappers, whose clean-ups need two functions of libgcc_s. A
// portable build cannot count on that library being installed. But whoever unwinds has loaded it.

#ifdef LEAKSWEEP_PORTABLE

#include "libc/module_list.h"
#include "libc/symbols.h"
#include "prelude/compiler.h"

#include <stdlib.h>
#include <unwind.h>

typedef _Unwind_Reason_Code personality(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                        struct _Unwind_Exception *exception, struct _Unwind_Context *context);

HIDDEN personality __gcc_personality_v0;
HIDDEN _Noreturn void resume_unwinding(struct _Unwind_Exception *exception) SYMBOL(_Unwind_Resume);

// Other unwinders define the same names, and have other contexts. glibc cancels threads with this one alone.
static void *find_in_libgcc(const char *name) {
    for (const struct link_map *map = module_list_first(); map; map = module_list_next(map))
        if (symbols_find_export(map, "__gcc_personality_v0", NULL))
            return symbols_find_function(map, name, NULL);
    return NULL;
}

// A program with an unwinder of its own passes the clean-ups by, as a longjmp would.
_Unwind_Reason_Code __gcc_personality_v0(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context) {
    personality *theirs = (personality *)find_in_libgcc("__gcc_personality_v0");
    return theirs ? theirs(version, actions, kind, exception, context) : _URC_CONTINUE_UNWIND;
}

void resume_unwinding(struct _Unwind_Exception *exception) {
    void (*theirs)(struct _Unwind_Exception *) = (__typeof__(theirs))find_in_libgcc("_Unwind_Resume");
    theirs(exception);
    abort();
}

#endif
