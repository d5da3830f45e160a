#include "os/invariant.h"

#include "os/critical.h"
#include "os/syscall.h"

#include <string.h>
#include <unistd.h>

void invariant_failed(const char *line) {
    SYSCALL(write, STDERR_FILENO, line, strlen(line));
    signal_die_of(SIGABRT);
    __builtin_trap();
}
