// A daemon that changes its root has no /proc, so the launcher reads that for it. As a rule it then changes
// its user, after which a launcher without CAP_SYS_PTRACE may open none of its files.

#include "interpose/watched.h"
#include "process/process.h"
#include "report/channel.h"

static void watch_root(const struct call_frame *frame, long number, const long *arguments) {
    (void)frame, (void)number, (void)arguments;
    if (process_is_ours()) channel_announce_confinement();
}

WATCH(watch_root, chroot, chroot);
