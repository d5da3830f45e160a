#include "base/notice.h"

#include "base/file.h"
#include "base/text.h"
#include "os/critical.h"
#include "os/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// Within the kernel's first table: growing that takes milliseconds in a threaded process.
enum { HIGH_DESCRIPTOR = 60 };

static struct stat original;
static int kept = -1;

void notice_start(void) {
    SYSCALL(fstat, STDERR_FILENO, &original);
}

// Besides the original, a terminal or a log will do: a daemon's stderr is often moved there.
static bool is_for_messages(int fd) {
    struct stat status = {0};
    if (SYSCALL(fstat, fd, &status) != 0) return false;
    if (status.st_dev == original.st_dev && status.st_ino == original.st_ino) return true;
    char settings[64];
    if (S_ISCHR(status.st_mode)) return SYSCALL(ioctl, fd, TCGETS, settings) == 0;
    return (SYSCALL(fcntl, fd, F_GETFL) & (O_APPEND | O_ACCMODE)) == (O_APPEND | O_WRONLY);
}

void notice_keep_descriptor(void) {
    if (kept >= 0) return;
    long copy = SYSCALL(fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (copy == -EINVAL) copy = SYSCALL(fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy >= 0) kept = (int)copy;
}

int notice_descriptor(void) {
    if (is_for_messages(STDERR_FILENO)) return STDERR_FILENO;
    return kept >= 0 && is_for_messages(kept) ? kept : -1;
}

bool notice_is_read(void) {
    struct pollfd output = {.fd = notice_descriptor(), .events = POLLOUT};
    return output.fd < 0 || SYSCALL(ppoll, &output, 1, &(struct timespec){0}) != 0;
}

void notice_print(const char *what, const char *why) {
    if (!notice_is_read()) return;
    char line[512];
    text_format(line, sizeof line - 1, "leaksweep: %s%s%s", what, why ? ": " : "", why ? why : "");
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == '\x7f') line[i] = '?';
    line[length++] = '\n';

    // A SIGPIPE that this causes is not the program's to receive.
    uint64_t pipe_signal = SIGNAL_BIT(SIGPIPE);
    critical_enter(CRITICAL_LOCK);
    critical_hold_signals(0);
    if (file_write_all(notice_descriptor(), line, length) == -EPIPE)
        SYSCALL(rt_sigtimedwait, &pipe_signal, NULL, &(struct timespec){0}, sizeof pipe_signal);
    critical_leave(CRITICAL_LOCK);
}
