#include "arch_call.h"

_Static_assert(offsetof(struct resumed_call, mask) == 56 && offsetof(struct resumed_call, result) == 64 &&
                   offsetof(struct resumed_call, blocked_after) == 72,
               "each call_resume() has these offsets");

// Places in call_resume().
extern HIDDEN const char resume_unmasked[], resume_returned[], resume_masked[];

struct resumed_call *call_resumed_in(const ucontext_t *context) {
    uintptr_t pc = context_pc(context);
    if (!range_contains((struct range){(uintptr_t)resume_unmasked, (uintptr_t)resume_masked}, pc))
        return NULL;
    struct resumed_call *call = call_resumed_by(context);
    if (pc == (uintptr_t)resume_returned) call->result = call_result(context);
    return call;
}
