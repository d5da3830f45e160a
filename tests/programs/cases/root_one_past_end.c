// what: the only pointers point one past the end of their blocks, which C allows (a downward bump allocator)
// leaks: 0 0
#include "case.h"

static const size_t sizes[4] = {24, 64, 4096, 1 << 20};
static char *volatile ends[4];

static NOINLINE void setup(void) {
    for (int i = 0; i < 4; i++) ends[i] = (char *)make(sizes[i]) + sizes[i];
    for (int i = 0; i < 4; i++) CHECK(intact(ends[i] - sizes[i], sizes[i]));
}

int main(void) {
    setup();
    return finish();
}
