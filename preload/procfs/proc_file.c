#include "procfs/proc_file.h"

#include "base/text.h"
#include "os/memory.h"
#include "os/paths.h"
#include "os/syscall.h"
#include "prelude/compiler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

static proc_proxy *offered;
static _Atomic long proxy_user; // a tid, or 0

void proc_offer_proxy(proc_proxy *reader) {
    offered = reader;
    proxy_user = 0;
}

bool proc_turn_to_proxy(void) {
    if (!offered || proxy_user) return false;
    proxy_user = SYSCALL(gettid);
    return true;
}

bool proc_uses_proxy(void) {
    return proxy_user && proxy_user == SYSCALL(gettid);
}

// What is learned of other processes outlasts the check, so no proxy is asked about them.
static bool is_for_proxy(const char *path) {
    return proc_uses_proxy() && (text_after(path, "/proc/self") || text_after(path, "/proc/thread-self"));
}

struct proc_file proc_open(const char *path) {
    long fd = is_for_proxy(path) ? -EBADF : SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    return (struct proc_file){fd, path, 0};
}

long proc_read_some(struct proc_file *file, char *buffer, size_t size) {
    if (file->fd >= 0) return SYSCALL(read, file->fd, buffer, size);
    long got = is_for_proxy(file->path) ? offered(file->path, file->offset, buffer, size) : file->fd;
    file->offset += (size_t)MAX(got, 0);
    return got;
}

void proc_close(const struct proc_file *file) {
    if (file->fd >= 0) SYSCALL(close, file->fd);
}

long proc_read(const char *path, byte_vector *contents) {
    struct proc_file file = proc_open(path);
    contents->count = 0;
    long got = -ENOMEM;
    while (VECTOR_RESERVE(contents, contents->count + PAGE_BYTES_MIN + 1)) {
        got = proc_read_some(&file, contents->items + contents->count,
                             contents->capacity - contents->count - 1);
        if (got <= 0) break;
        contents->count += (size_t)got;
        got = -ENOMEM;
    }
    proc_close(&file);
    if (got == 0) contents->items[contents->count] = '\0';
    return got;
}

long proc_read_start(const char *path, char *buffer, size_t size) {
    struct proc_file file = proc_open(path);
    long got = proc_read_some(&file, buffer, size - 1);
    proc_close(&file);
    buffer[MAX(got, 0)] = '\0';
    return got;
}

long proc_read_link(const char *path, char *buffer, size_t size) {
    if (is_for_proxy(path)) return proc_read_start(path, buffer, size);
    long got = path_read_link(path, buffer, size - 1);
    buffer[MAX(got, 0)] = '\0';
    return got;
}

static long list_through_proxy(const char *path, void (*visit)(int number, void *argument), void *argument) {
    byte_vector lines = {0};
    long result = proc_read(path, &lines);
    for (const char *at = lines.items; result == 0 && at < lines.items + lines.count; at++)
        visit((int)text_read_number(&at, 10), argument);
    VECTOR_FREE(&lines);
    return result;
}

long proc_list_numbers(const char *path, bool of_descriptors, void (*visit)(int number, void *argument),
                       void *argument) {
    if (is_for_proxy(path)) return list_through_proxy(path, visit, argument);
    struct proc_file directory = proc_open(path);
    if (directory.fd < 0) return directory.fd;
    _Alignas(struct dirent64) char entries[PAGE_BYTES_MIN] = "";
    long got;
    while ((got = SYSCALL(getdents64, directory.fd, entries, sizeof entries)) > 0) {
        for (long at = 0; at < got;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *name = entry->d_name;
            int number = (int)text_read_number(&name, 10);
            if (!*name && !(of_descriptors && number == directory.fd)) visit(number, argument);
            at += entry->d_reclen;
        }
    }
    proc_close(&directory);
    return got;
}
