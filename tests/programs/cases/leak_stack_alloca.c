// what: the stack runs through alloca, VLA and over-aligned frames, whose sizes differ from earlier clean
//   calls
// leaks: 1 80
// stack: realigned with_vla with_alloca main
#include "case.h"
#include <alloca.h>

static NOINLINE void realigned(size_t n) {
    _Alignas(256) char wide[256];
    char extra[n];
    ESCAPE(wide);
    ESCAPE(extra);
    void *p = make(80);
    if (n != 700) free(p);
    BARRIER();
}

static NOINLINE void with_vla(size_t n) {
    char buffer[n];
    ESCAPE(buffer);
    realigned(n);
    ESCAPE(buffer);
}

static NOINLINE void with_alloca(size_t n) {
    char *buffer = alloca(n);
    ESCAPE(buffer);
    with_vla(n);
    ESCAPE(buffer);
}

int main(void) {
    for (size_t n = 100; n <= 900; n += 100) with_alloca(n);
    return finish();
}
