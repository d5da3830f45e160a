// what: pidfd_spawn, or posix_spawn before glibc 2.39, starts a leaking child with an empty environment
// leaks: 1 200
// libs: -ldl
#include "case.h"
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <spawn.h>

int main(int argc, char **argv) {
    if (argc == 2) {
        lose(200);
        scrub();
        return 0;
    }
    // The two have the same type; the first argument gets a descriptor from one and a pid from the other.
    __typeof__(posix_spawn) *spawn = posix_spawn;
    if (strverscmp(gnu_get_libc_version(), "2.39") >= 0) spawn = dlsym(RTLD_DEFAULT, "pidfd_spawn");
    CHECK(spawn != NULL);

    char *args[] = {argv[0], "child", NULL}, *empty[] = {NULL};
    int child, status;
    int error = spawn(&child, args[0], NULL, NULL, args, empty);
    if (error == ENOSYS) error = posix_spawn(&child, args[0], NULL, NULL, args, empty);
    CHECK(error == 0);
    CHECK(wait(&status) > 0 && status == 0);
    return finish();
}
