// what: posix_spawn refuses an executable text file that has no "#!" line, and does not hand it to a shell
// leaks: 0 0
#include "case.h"
#include <spawn.h>
#include <sys/stat.h>

int main(void) {
    char name[] = "./script-XXXXXX";
    int fd = mkstemp(name);
    CHECK(fd >= 0 && write(fd, "exit 0\n", 7) == 7 && fchmod(fd, 0700) == 0 && close(fd) == 0);
    pid_t child;
    int error = posix_spawn(&child, name, NULL, NULL, (char *[]){name, NULL}, environ);
    if (error == 0) wait_status(child);
    CHECK(unlink(name) == 0);
    CHECK(error == ENOEXEC);
    return finish();
}
