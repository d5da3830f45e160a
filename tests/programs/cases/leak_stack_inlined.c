// what: malloc is called by two nested inlined functions, which only the debug information names
// leaks: 1 80
// stack: inlined_inner inlined_outer real_frame
#include "case.h"

#define INLINE static inline __attribute__((always_inline))
INLINE void inlined_inner(void) {
    ESCAPE(fill(malloc(80), 80));
}
INLINE void inlined_outer(void) {
    inlined_inner();
    BARRIER();
}
static NOINLINE void real_frame(void) {
    inlined_outer();
    BARRIER();
}

int main(void) {
    real_frame();
    return finish();
}
