// measure FILE TIMES COMMAND...: runs the command that many times, then writes to FILE the mean wall and
// CPU seconds and the peak resident bytes. Leading NAME=VALUE words are set for the command alone.
// A child inherits its parent's peak, so the parent has to be as small as this.
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static double timeval_seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    char **command = argv + 3;
    while (command[1] && strchr(*command, '=')) putenv(*command++);

    int times = atoi(argv[2]), status = 0;
    double start = seconds();
    for (int i = 0; i < times; i++) {
        pid_t child;
        if (posix_spawnp(&child, *command, NULL, NULL, command, environ) != 0) return 127;
        waitpid(child, &status, 0);
    }
    double wall = seconds() - start;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    double cpu = timeval_seconds(usage.ru_utime) + timeval_seconds(usage.ru_stime);
    FILE *file = fopen(argv[1], "w");
    if (!file) return 2;
    fprintf(file, "%.9f %.9f %ld\n", wall / times, cpu / times, usage.ru_maxrss * 1024);
    fclose(file);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
