#include "base/file.h"

#include "os/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

bool bytes_append(byte_vector *bytes, const void *data, size_t size) {
    if (!size) return true;
    if (!VECTOR_RESERVE(bytes, bytes->count + size)) return false;
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
    return true;
}

long file_read_start(const char *path, char *buffer, size_t size) {
    buffer[0] = '\0';
    long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return fd;
    long got = SYSCALL(read, fd, buffer, size - 1);
    SYSCALL(close, fd);
    if (got > 0) buffer[got] = '\0';
    return got;
}

long file_write_all(long fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        long written = SYSCALL(write, fd, (const char *)data + done, size - done);
        if (written == -EINTR) continue;
        if (written <= 0) return written ? written : -EIO;
        done += (size_t)written;
    }
    return 0;
}
