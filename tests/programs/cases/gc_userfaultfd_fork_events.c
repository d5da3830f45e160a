// what: a mapping that holds kept data is served by a userfaultfd thread that waits in poll and asked to
//       hear of forks
// mode: reclaim
// resident: 1000
// gap: some memory
#include "case.h"
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
static int uffd;

static void *serve(void *unused) {
    for (struct uffd_msg message; poll(&(struct pollfd){uffd, POLLIN}, 1, -1) > 0;) {
        if (read(uffd, &message, sizeof message) != sizeof message) continue;
        if (message.event == UFFD_EVENT_FORK) close(message.arg.fork.ufd);
        if (message.event == UFFD_EVENT_PAGEFAULT)
            ioctl(uffd, UFFDIO_ZEROPAGE,
                  &(struct uffdio_zeropage){.range = {message.arg.pagefault.address & ~4095UL, 4096}});
    }
    return unused;
}
// Has a thread fill the missing pages of a range with zeros. Fails where the system has no userfaultfd.
static int fill_on_demand(void *from, size_t size, uint64_t features) {
    uffd = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | 1 /* UFFD_USER_MODE_ONLY */);
    if (uffd < 0 || ioctl(uffd, UFFDIO_API, &(struct uffdio_api){UFFD_API, features}) != 0) return 0;
    start(serve, NULL);
    CHECK(ioctl(uffd, UFFDIO_REGISTER,
                &(struct uffdio_register){{(uintptr_t)from, size}, UFFDIO_REGISTER_MODE_MISSING}) == 0);
    return 1;
}

int main(void) {
    struct node **lazy = map_pages(1 << 20, MAP_PRIVATE);
    if (!fill_on_demand(lazy, 1 << 20, UFFD_FEATURE_EVENT_FORK)) return finish();
    lazy[0] = chain(1);
    churn(60);
    CHECK(chain_intact(lazy[0], 1));
    return finish();
}
