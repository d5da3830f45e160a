#include "read/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, NEW_FILE_MODE = 0666, MODE_BITS = 0777 };

// The descriptor of ours that a path such as /dev/stdout stands for, or -1.
static int descriptor_named_by(const char *path) {
    const char *number = g_str_has_prefix(path, "/proc/self/fd/") || g_str_has_prefix(path, "/dev/fd/")
                             ? strrchr(path, '/') + 1
                             : "";
    guint64 fd = 0;
    return g_ascii_string_to_unsigned(number, 10, 0, INT_MAX, &fd, NULL) ? (int)fd : -1;
}

// The kernel's rule for fs.protected_symlinks, which does not apply to links that we follow ourselves.
static bool planted_by_another_user(const char *link, const char *folder) {
    struct stat of_link;
    struct stat of_folder;
    return lstat(link, &of_link) == 0 && stat(folder, &of_folder) == 0 &&
           (of_folder.st_mode & (S_ISVTX | S_IWOTH)) == (S_ISVTX | S_IWOTH) && of_link.st_uid != geteuid() &&
           of_link.st_uid != of_folder.st_uid;
}

// The last name need not exist. Sets errno on failure.
static char *follow_links(const char *path) {
    g_autofree char *current = g_strdup(path);
    for (int step = 0; step < MAX_LINKS; step++) {
        g_autofree char *next = descriptor_named_by(current) < 0 ? g_file_read_link(current, NULL) : NULL;
        if (!next) return g_steal_pointer(&current);
        g_autofree char *folder = g_path_get_dirname(current);
        if (planted_by_another_user(current, folder)) {
            errno = EACCES;
            return NULL;
        }
        g_free(current);
        current = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    errno = ELOOP;
    return NULL;
}

static bool can_write(const char *target) {
    int fd = descriptor_named_by(target);
    if (fd >= 0) return fcntl(fd, F_GETFD) >= 0;
    struct stat status;
    if (stat(target, &status) != 0) {
        if (errno != ENOENT || !*target) return false;
    } else if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    } else if (!S_ISREG(status.st_mode)) {
        return access(target, W_OK) == 0;
    }
    g_autofree char *folder = g_path_get_dirname(target);
    return access(folder, W_OK | X_OK) == 0;
}

bool output_file_check(const char *path, GError **error) {
    g_autofree char *target = follow_links(path);
    return (target && can_write(target)) || failure_from_errno(error, "cannot write %s", path);
}

static int open_target(struct output_file *file) {
    int fd = descriptor_named_by(file->target);
    if (fd >= 0) return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct stat old;
    bool exists = stat(file->target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return open(file->target, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

    g_autofree char *folder = g_path_get_dirname(file->target);
    file->temporary = g_build_filename(folder, ".leaksweep-XXXXXX", NULL);
    int mode = exists ? (int)(old.st_mode & MODE_BITS) : NEW_FILE_MODE;
    fd = g_mkstemp_full(file->temporary, O_WRONLY | O_CLOEXEC, mode);
    if (fd >= 0 && exists) fchmod(fd, (mode_t)mode);
    return fd;
}

static void release(struct output_file *file) {
    g_clear_pointer(&file->target, g_free);
    g_clear_pointer(&file->temporary, g_free);
    file->stream = NULL;
}

bool output_file_open(struct output_file *file, const char *path, GError **error) {
    *file = (struct output_file){.path = path, .target = follow_links(path)};
    int fd = file->target ? open_target(file) : -1;
    if (fd >= 0) file->stream = fdopen(fd, "w");
    if (file->stream) return true;
    failure_from_errno(error, "cannot write %s", path);
    if (fd >= 0) close(fd);
    release(file);
    return false;
}

bool output_file_commit(struct output_file *file, GError **error) {
    bool written = !ferror(file->stream);
    written = fclose(file->stream) == 0 && written;
    if (written && file->temporary) written = rename(file->temporary, file->target) == 0;
    if (!written) {
        failure_from_errno(error, "cannot write %s", file->path);
        if (file->temporary) unlink(file->temporary);
    }
    release(file);
    return written;
}
