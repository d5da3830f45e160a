// what: the only pointers are in anonymous mappings: a plain one, and a raw-syscall one moved by mremap
// leaks: 0 0
#include "case.h"
#include <sys/syscall.h>

static void **volatile plain, **volatile grown;

static NOINLINE void setup(void) {
    plain = map_pages(1 << 20, MAP_PRIVATE);
    plain[100000] = make(40);
    void **raw =
        (void **)syscall(SYS_mmap, NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    CHECK(raw != MAP_FAILED);
    raw[9] = make(56);
    grown = mremap(raw, 4096, 1 << 22, MREMAP_MAYMOVE);
    CHECK(grown != MAP_FAILED && intact(grown[9], 56));
}

int main(void) {
    setup();
    return finish();
}
