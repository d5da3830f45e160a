// what: the only pointer is in memfd_secret memory, which the process reads like any other
// leaks: 0 0
// honest: yes
#include "case.h"
enum { MEMFD_SECRET = 447 };

int main(void) {
    int fd = syscall(MEMFD_SECRET, 0);
    if (fd < 0) return finish(); // not on this system
    CHECK(ftruncate(fd, 4096) == 0);
    void **vault = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(vault != MAP_FAILED);
    *vault = make(80);
    return finish();
}
