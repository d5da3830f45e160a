// what: vfork, posix_spawn, system and popen start children and return their own status and output
// leaks: 0 0
#include "case.h"
#include <spawn.h>

int main(int argc, char **argv) {
    if (argc == 2) return 5;
    char *args[] = {argv[0], "child", NULL}, line[32];
    pid_t pid = vfork();
    if (pid == 0) {
        execv(args[0], args);
        _exit(127);
    }
    CHECK(wait_status(pid) == 5 << 8);
    CHECK(posix_spawn(&pid, args[0], NULL, NULL, args, environ) == 0 && wait_status(pid) == 5 << 8);
    CHECK(system("exit 3") == 3 << 8);
    FILE *f = popen("echo hello", "r");
    CHECK(f && fgets(line, sizeof line, f) && !strcmp(line, "hello\n") && fgetc(f) == EOF);
    CHECK(pclose(f) == 0);
    return finish();
}
