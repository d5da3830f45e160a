// what: a file is mapped over a large aligned block, which is then freed; later allocations leave the file
//       as it was
// leaks: 0 0
#include "case.h"
enum { SIZE = 1 << 20 };
static char contents[SIZE];

int main(void) {
    char name[] = "data-XXXXXX";
    int fd = mkstemp(name);
    CHECK(fd >= 0 && unlink(name) == 0);
    CHECK(write(fd, fill(contents, SIZE), SIZE) == SIZE);
    void *block;
    CHECK(posix_memalign(&block, 4096, SIZE) == 0);
    CHECK(mmap(block, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == block);
    free(block);
    for (int i = 0; i < 4; i++) {
        void *next = memset(malloc(SIZE), 'Z', SIZE);
        ESCAPE(next);
        free(next);
    }
    CHECK(pread(fd, contents, SIZE, 0) == SIZE && intact(contents, SIZE));
    return finish();
}
