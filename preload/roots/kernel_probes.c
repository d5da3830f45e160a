#include "roots/kernel_probes.h"

#include "os/syscall.h"
#include "procfs/self.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

bool kernel_shows_epoll_data(uint64_t proc_id) {
    static bool shows;
    if (shows) return true;
    long set = SYSCALL(epoll_create1, EPOLL_CLOEXEC);
    long member = SYSCALL(epoll_create1, EPOLL_CLOEXEC);
    struct epoll_event event = {0};
    byte_vector text = {0};
    shows = SYSCALL(epoll_ctl, set, EPOLL_CTL_ADD, member, &event) == 0 &&
            self_read_descriptor_info(proc_id, (int)set, &text) == 0 && strstr(text.items, "data:");
    VECTOR_FREE(&text);
    SYSCALL(close, member);
    SYSCALL(close, set);
    return shows;
}

// A process's timers are numbered upwards from 0, so a new one tells which numbers to ask about.
bool kernel_may_have_timers(void) {
    static long pid;
    static int oldest; // all before it have been deleted
    if (pid != SYSCALL(getpid)) oldest = 0;
    pid = SYSCALL(getpid);
    struct sigevent event = {.sigev_notify = SIGEV_NONE};
    int newest = 0;
    if (SYSCALL(timer_create, CLOCK_MONOTONIC, &event, &newest) != 0) return true;
    SYSCALL(timer_delete, newest);
    struct itimerspec left;
    while (oldest < newest && SYSCALL(timer_gettime, oldest, &left) == -EINVAL) oldest++;
    return oldest != newest;
}
