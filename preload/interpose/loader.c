// The calls that load and unload modules.

#include "arch_frame.h"
#include "libc/next.h"
#include "lifecycle/start.h"
#include "malloc/other_allocators.h"
#include "process/process.h"
#include "stacks/stacks.h"

#include <dlfcn.h>
#include <link.h>

DECLARE_NEXT(dlmopen);
DECLARE_NEXT(dlclose);

// A link namespace of its own gets a libc of its own, and with it a heap that is not ours.
// The loader looks at the return address, so no frame of ours may be left.
__attribute__((used)) static void *choose_dlmopen(struct call_frame *frame) {
    library_start();
    if (frame->arguments[0] != LM_ID_BASE) process.second_heap = true;
    return next_function(&next_dlmopen);
}
FRAME_DISPATCH(dlmopen, choose_dlmopen);

// It is called with the list of modules locked.
static int note_allocators(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)module;
    (void)size;
    other_allocators_note_unserved(unused);
    return 1;
}

EXPORT int dlclose(void *module) {
    dl_iterate_phdr(note_allocators, NULL);
    int result = NEXT(dlclose)(module);
    stacks_forget_unloaded();
    return result;
}
