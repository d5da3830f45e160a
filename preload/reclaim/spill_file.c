#include "reclaim/spill_file.h"

#include "base/options.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/syscall.h"
#include "procfs/touched_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

// Others need the disk too: a twentieth of it stays free, or this much if that is less.
#define DISK_RESERVE_MAX (1UL << 30)
enum { DISK_RESERVE_DIVISOR = 20 };

static const char disk_full[] = "the disk is full";

// Some file systems, such as overlayfs before Linux 6.10, make no file without a name. There the file loses
// its name while it is still empty.
static long create_unnamed(const char *directory) {
    enum { FLAGS = O_EXCL | O_RDWR | O_CLOEXEC, MODE = S_IRUSR | S_IWUSR };
    static bool names_stay; // each attempt would leave another file behind
    long fd = SYSCALL(openat, AT_FDCWD, directory, O_TMPFILE | FLAGS, MODE);
    if (fd >= 0 || names_stay) return fd;
    uint64_t random = clock_now();
    SYSCALL(getrandom, &random, sizeof random, GRND_NONBLOCK);
    char path[PATH_MAX];
    if (!text_format(path, sizeof path, "%s/.leaksweep-%lx", directory, random)) return -ENAMETOOLONG;
    fd = SYSCALL(openat, AT_FDCWD, path, O_CREAT | FLAGS, MODE);
    if (fd < 0 || path_unlink(path) == 0) return fd;
    names_stay = true;
    SYSCALL(close, fd);
    return -EPERM;
}

static const char *open_in(const char *directory, size_t bytes, long *fd) {
    struct statfs system = {0};
    if (!directory || SYSCALL(statfs, directory, &system) != 0) return "the spill directory cannot be used";
    if (system.f_type == TMPFS_MAGIC || system.f_type == (long)RAMFS_MAGIC)
        return "the spill directory is in memory, not on a disk";
    // The program may want to make a spilled page executable.
    if (system.f_flags & ST_NOEXEC) return "the spill directory is mounted noexec";
    size_t block_bytes = (size_t)system.f_bsize;
    size_t reserve = MIN(system.f_blocks * block_bytes / DISK_RESERVE_DIVISOR, DISK_RESERVE_MAX);
    if (system.f_bavail * block_bytes < bytes + reserve) return disk_full;
    *fd = create_unnamed(directory);
    return *fd < 0 ? "no unnamed file can be made in the spill directory" : NULL;
}

static const char *open_file(size_t bytes, long *fd) {
    if (options.spill_dir) return open_in(options.spill_dir, bytes, fd);
    const char *directories[] = {"/var/tmp", "/tmp", "."};
    bool any_full = false;
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        const char *fault = open_in(directories[i], bytes, fd);
        if (!fault) return NULL;
        any_full |= fault == disk_full;
    }
    return any_full ? disk_full : "no directory on a disk will do; name one with spill-dir";
}

// Pages that were never touched become holes. The kernel does the reading, since they may be unmapped.
static long write_range(long fd, const struct touched_pages *touched, struct range range, size_t offset) {
    for (struct range rest = range, run; !range_is_empty(run = touched_pages_next(touched, rest, true));) {
        long written =
            SYSCALL(pwrite64, fd, run.start, run.end - run.start, offset + run.start - range.start);
        if (written == -ENOSPC || written == -EDQUOT) return written;
        if (written <= 0) return written == -EFAULT ? 0 : -EIO;
        rest.start = run.start + (size_t)written;
    }
    return 0;
}

const char *spill_file_write(const struct range *ranges, size_t count, struct range staging) {
    size_t bytes = staging.end - staging.start;
    struct rlimit limit = {0};
    SYSCALL(getrlimit, RLIMIT_FSIZE, &limit);
    if (bytes > limit.rlim_cur) return "the limit on file size is too low";
    long fd = -1;
    const char *fault = open_file(bytes, &fd);
    if (fault) return fault;

    struct touched_pages touched;
    touched_pages_open(&touched);
    long result = SYSCALL(ftruncate, fd, bytes);
    for (size_t i = 0, offset = 0; i < count && result == 0; offset += ranges[i].end - ranges[i].start, i++)
        result = write_range(fd, &touched, ranges[i], offset);
    touched_pages_close(&touched);
    // Only pages that are on the disk can leave memory.
    if (result == 0) result = SYSCALL(fdatasync, fd);
    if (result == 0)
        result = SYSCALL(mmap, staging.start, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd);
    SYSCALL(close, fd);
    if (result == -ENOSPC || result == -EDQUOT) return disk_full;
    return syscall_failed(result) ? "the spill file cannot be written" : NULL;
}
