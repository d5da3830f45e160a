#include "base/file.h"

#include "base/text.h"
#include "os/memory.h"
#include "os/syscall.h"

#include <dirent.h>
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

static long open_to_read(const char *path) {
    return SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

long file_read(const char *path, byte_vector *contents) {
    long fd = open_to_read(path);
    if (fd < 0) return fd;
    contents->count = 0;
    long got = -ENOMEM;
    while (VECTOR_RESERVE(contents, contents->count + PAGE_BYTES + 1)) {
        got = SYSCALL(read, fd, contents->items + contents->count, contents->capacity - contents->count - 1);
        if (got <= 0) break;
        contents->count += (size_t)got;
        got = -ENOMEM;
    }
    SYSCALL(close, fd);
    if (got == 0) contents->items[contents->count] = '\0';
    return got;
}

long file_read_start(const char *path, char *buffer, size_t size) {
    buffer[0] = '\0';
    long fd = open_to_read(path);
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

long file_list_numbers(const char *path, bool of_descriptors, void (*visit)(int number, void *argument),
                       void *argument) {
    long fd = open_to_read(path);
    if (fd < 0) return fd;
    _Alignas(struct dirent64) char entries[PAGE_BYTES] = "";
    long got;
    while ((got = SYSCALL(getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; at < got;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *name = entry->d_name;
            int number = (int)text_read_number(&name, 10);
            if (!*name && !(of_descriptors && number == fd)) visit(number, argument);
            at += entry->d_reclen;
        }
    }
    SYSCALL(close, fd);
    return got;
}
