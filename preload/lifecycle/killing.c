#include "lifecycle/killing.h"

#include "check/check.h"
#include "os/syscall.h"
#include "process/process.h"
#include "report/channel.h"

void killing_watch_call(const struct call_frame *frame, long number, const long *arguments) {
    enum { EVERY_PROCESS = -1 };
    int target = (int)arguments[0];
    if (number != SYS_kill || (int)arguments[1] != SIGKILL || !channel_is_open() || target == EVERY_PROCESS ||
        target == process.pid || SYSCALL(kill, target, 0) != 0)
        return;
    channel_announce_kill(target);
    // The first process of a namespace survives its own signal.
    if ((target == 0 || (target < 0 && target == -SYSCALL(getpgid, 0))) && process.pid != 1)
        check_last((struct caller){.frame = frame}, LEAKS_SIGNALLED, SIGKILL);
}
