#include "report/delivery.h"

#include "base/notice.h"
#include "base/options.h"
#include "base/text.h"
#include "libc/glibc.h"
#include "os/clock.h"
#include "os/paths.h"
#include "os/syscall.h"
#include "process/process.h"
#include "procfs/mappings.h"
#include "threads/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_PATIENCE SECOND
enum { NEW_LEAKS = 23, NOT_CHECKED = 24, VERDICT_FD = 3, FIRST_FREE_FD = 4, VARIABLES_MAX = 32 };

long delivery_save(const struct dump *dump, const char *path, bool expand) {
    char final[PATH_MAX];
    char temporary[PATH_MAX];
    const char *mark = expand ? strstr(path, "%p") : NULL;
    bool fits = text_format(final, sizeof final, "%s", path);
    if (fits && mark)
        fits = text_format(final + (mark - path), sizeof final - (size_t)(mark - path), "%d%s", process.pid,
                           mark + 2);
    if (!fits || !text_format(temporary, sizeof temporary, "%s.%d.%lx", final, process.pid, clock_now()))
        return -ENAMETOOLONG;
    if (dump->writer.failed) return -ENOMEM;
    struct rlimit limit = {0};
    SYSCALL(getrlimit, RLIMIT_FSIZE, &limit);
    if (dump->writer.bytes.count > limit.rlim_cur) return -EFBIG;
    // Renaming would replace a device, where the user meant to write to it.
    struct stat existing = {.st_mode = S_IFREG};
    SYSCALL(newfstatat, AT_FDCWD, final, &existing);
    if (!S_ISREG(existing.st_mode)) return -EEXIST;

    long fd =
        SYSCALL(openat, AT_FDCWD, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return fd;
    long result = file_write_all(fd, dump->writer.bytes.items, dump->writer.bytes.count);
    long closed = SYSCALL(close, fd);
    if (result == 0) result = closed ? closed : path_rename(temporary, final);
    if (result != 0) path_unlink(temporary);
    return result;
}

// The command is ../bin/leaksweep from the library's real file, which /proc knows even after a chdir.
static bool find_command(char path[PATH_MAX]) {
    char *slash = mappings_read_name((uintptr_t)find_command, path) ? strrchr(path, '/') : NULL;
    return slash && text_format(slash, PATH_MAX - (size_t)(slash - path), "/../bin/leaksweep");
}

struct printing {
    const struct dump *dump;
    struct verdict verdict;
};

// Leaves the file on stdin, stderr on both outputs, a file for the verdict, and nothing else open.
static bool arrange_descriptors(const struct dump *dump) {
    long output = notice_descriptor();
    if (output < 0) output = SYSCALL(openat, AT_FDCWD, "/dev/null", O_WRONLY);
    descriptor_copy_to(output, STDERR_FILENO);
    descriptor_copy_to(STDERR_FILENO, STDOUT_FILENO);
    SYSCALL(close, STDIN_FILENO);
    SYSCALL(close, VERDICT_FD);
    SYSCALL(close_range, FIRST_FREE_FD, ~0U);
    return SYSCALL(memfd_create, "leaks") == STDIN_FILENO && SYSCALL(memfd_create, "verdict") == VERDICT_FD &&
           file_write_all(STDIN_FILENO, dump->writer.bytes.items, dump->writer.bytes.count) == 0 &&
           SYSCALL(lseek, STDIN_FILENO, 0, SEEK_SET) == 0;
}

// Nobody may be reading stderr, and the program must still be able to end. The report is then left to finish
// by itself.
static bool await_report(long pid, int *status) {
    const uint64_t child_signal = SIGNAL_BIT(SIGCHLD);
    const struct timespec interval = clock_from_ns(100 * MILLISECOND);
    for (uint64_t last_read = clock_now(); clock_now() - last_read < OUTPUT_PATIENCE;) {
        long reaped = SYSCALL(wait4, pid, status, WNOHANG);
        if (reaped) return reaped == pid;
        SYSCALL(rt_sigtimedwait, &child_signal, NULL, &interval, sizeof child_signal);
        if (notice_is_read()) last_read = clock_now();
    }
    return false;
}

// In a helper process, whose child the command is: a child that execs cannot be hidden from wait().
static void run_report(void *argument) {
    static const char *const passed[] = {
        "NO_COLOR=", "TERM=", "HOME=", "LANG=", "LC_", "DEBUGINFOD_", "XDG_CACHE_HOME=", "LD_LIBRARY_PATH="};
    struct printing *printing = argument;
    char path[PATH_MAX];
    if (!arrange_descriptors(printing->dump) || !find_command(path)) return;
    const char *arguments[OPTIONS_REPORT_MAX + 8] = {"leaksweep", "report", "--quiet", "--verdict-fd=3"};
    size_t count = 4;
    for (size_t i = 0; i < options.report_argument_count; i++)
        arguments[count++] = options.report_arguments[i];
    arguments[count] = "-";
    char *variables[VARIABLES_MAX + 1] = {0};
    count = 0;
    for (char **entry = glibc_initial_environment(); *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(passed) && count < VARIABLES_MAX; i++)
            if (text_after(*entry, passed[i])) variables[count++] = *entry;

    int status = -1;
    long pid = helper_spawn(path, (char *const *)arguments, variables);
    if (pid < 0 || !await_report(pid, &status) || !WIFEXITED(status)) return;
    char text[64] = "";
    SYSCALL(pread64, VERDICT_FD, text, sizeof text - 1);
    status = WEXITSTATUS(status);
    if (status == 0 || status == NEW_LEAKS || status == NOT_CHECKED)
        printing->verdict = (struct verdict){true, status == NEW_LEAKS || text_field(text, "", 10),
                                             text_field(text, " ", 10)};
}

struct verdict delivery_print(const struct dump *dump) {
    struct printing printing = {dump, {.failed = dump->lost.blocks != 0, .new_bytes = dump->lost.bytes}};
    struct helper helper;
    // A privileged process runs no other program on its caller's behalf.
    if (!process_is_privileged() && !dump->writer.failed &&
        helper_start(&helper, HELPER_PROCESS, run_report, &printing))
        helper_join(&helper);
    if (!printing.verdict.judged) {
        char what[128] = "this process was not checked";
        if (dump->process.outcome < LEAKS_KILLED)
            text_format(what, sizeof what, "%lu B in %lu blocks are lost", dump->lost.bytes,
                        dump->lost.blocks);
        notice_print(what, "no report, since the leaksweep command could not be run");
    }
    return printing.verdict;
}
