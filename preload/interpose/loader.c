// The calls that load and unload modules.

#include "arch_frame.h"
#include "libc/next.h"
#include "lifecycle/start.h"
#include "process/process.h"
#include "stacks/stacks.h"

#include <dlfcn.h>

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

EXPORT int dlclose(void *module) {
    int result = NEXT(dlclose)(module);
    stacks_forget_unloaded();
    return result;
}
