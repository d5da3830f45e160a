// what: as RDMA libraries do, MADV_DONTFORK is set on all pages that a large buffer touches; a child that
//       only exits ends normally
// leaks: 0 0
// honest: yes
#include "case.h"
enum { SIZE = 4 << 20 };
static void *volatile buffer;

int main(void) {
    buffer = make(SIZE);
    uintptr_t from = (uintptr_t)buffer & ~4095UL, to = ((uintptr_t)buffer + SIZE + 4095) & ~4095UL;
    CHECK(madvise((void *)from, to - from, MADV_DONTFORK) == 0);
    pid_t child = fork();
    if (child == 0) _exit(0);
    CHECK(wait_status(child) == 0);
    return finish();
}
