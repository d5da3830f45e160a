// The calls by which a process detaches.

#include "libc/next.h"
#include "lifecycle/ending.h"
#include "lifecycle/inheritance.h"
#include "os/paths.h"
#include "os/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

DECLARE_NEXT(setsid);

static long silence_standard_descriptors(void) {
    long fd = SYSCALL(openat, AT_FDCWD, "/dev/null", O_RDWR);
    if (fd < 0) return fd;
    struct stat status = {0};
    long result = SYSCALL(fstat, fd, &status);
    if (result == 0 && (!S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3))) result = -ENODEV;
    for (int standard = 0; result == 0 && standard <= STDERR_FILENO; standard++)
        descriptor_copy_to(fd, standard);
    if (result != 0 || fd > STDERR_FILENO) SYSCALL(close, fd);
    return result;
}

// libc's daemon() ends the parent where no wrapper sees it, and no fork handler is told whether there is a
// child. So this does the whole job.
__attribute__((used)) static long enter_daemon(struct call_frame *frame, void *unused) {
    (void)unused;
    frame_clear_arguments(frame, 2);
    bool keeps_directory = (int)frame->arguments[0], keeps_descriptors = (int)frame->arguments[1];
    pid_t child = fork();
    if (child > 0) _exit(ending_now(frame, 0));
    if (child < 0 || NEXT(setsid)() < 0) return -1;
    inheritance_take_over(frame);
    if (!keeps_directory) (void)!chdir("/");
    return keeps_descriptors ? 0 : syscall_result_to_errno(silence_standard_descriptors());
}
FRAME_ENTRY(daemon, enter_daemon, next_setsid);

__attribute__((used)) static long enter_setsid(struct call_frame *frame, void *unused) {
    (void)unused;
    frame_clear_arguments(frame, 0);
    pid_t session = NEXT(setsid)();
    if (session > 0) inheritance_after_setsid(frame);
    return session;
}
FRAME_ENTRY(setsid, enter_setsid, next_setsid);
