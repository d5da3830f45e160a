// what: a child maps a sparse 128 MiB shared-memory file of root's, drops root and exits; the file still
//       takes no memory
// leaks: 0 0
// honest: yes
// libs: -lrt
// gap: some memory
#include "case.h"
#include <fcntl.h>
#include <sys/stat.h>
enum { SIZE = 128 << 20 };
static void *volatile kept;

int main(void) {
    char name[40];
    snprintf(name, sizeof name, "/sparse-case-%d", getpid());
    int fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0644);
    CHECK(fd >= 0 && shm_unlink(name) == 0 && ftruncate(fd, SIZE) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED);
        kept = make(40);
        if (geteuid() == 0) CHECK(setuid(65534) == 0);
        exit(0);
    }
    CHECK(wait_status(child) == 0);
    struct stat status;
    CHECK(fstat(fd, &status) == 0 && status.st_blocks * 512 < SIZE / 16);
    return finish();
}
