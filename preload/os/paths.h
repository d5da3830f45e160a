// Newer architectures have only the later forms of these calls. Where both exist, libc makes the older, so
// that is the one that a program's seccomp filter allows. Failures are -errno.
#pragma once

#include "os/syscall.h"

#include <fcntl.h>
#include <stddef.h>

#ifdef SYS_readlink
#define OLDER_OR_LATER(older, later) (older)
#else
#define OLDER_OR_LATER(older, later) (later)
#endif

static inline long path_read_link(const char *path, char *target, size_t size) {
    return OLDER_OR_LATER(SYSCALL(readlink, path, target, size),
                          SYSCALL(readlinkat, AT_FDCWD, path, target, size));
}

static inline long path_rename(const char *from, const char *to) {
    return OLDER_OR_LATER(SYSCALL(rename, from, to), SYSCALL(renameat, AT_FDCWD, from, AT_FDCWD, to));
}

static inline long path_unlink(const char *path) {
    return OLDER_OR_LATER(SYSCALL(unlink, path), SYSCALL(unlinkat, AT_FDCWD, path));
}

static inline long descriptor_copy_to(long fd, long target) {
    return OLDER_OR_LATER(SYSCALL(dup2, fd, target), fd == target ? fd : SYSCALL(dup3, fd, target));
}
