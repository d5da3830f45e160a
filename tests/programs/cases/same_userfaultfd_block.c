// what: a 128 KiB heap buffer is filled on demand by a userfaultfd thread, and is mostly unfilled at exit
// leaks: 0 0
// honest: yes
// gap: some memory
#include "case.h"
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
static int uffd;

static void *serve(void *unused) {
    for (struct uffd_msg message; read(uffd, &message, sizeof message) == sizeof message;) {
        if (message.event == UFFD_EVENT_FORK) close(message.arg.fork.ufd);
        if (message.event == UFFD_EVENT_PAGEFAULT)
            ioctl(uffd, UFFDIO_ZEROPAGE,
                  &(struct uffdio_zeropage){.range = {message.arg.pagefault.address & ~4095UL, 4096}});
    }
    return unused;
}
// Has a thread fill the missing pages of a range with zeros. Fails where the system has no userfaultfd.
static int fill_on_demand(void *from, size_t size, uint64_t features) {
    uffd = syscall(SYS_userfaultfd, O_CLOEXEC | 1 /* UFFD_USER_MODE_ONLY */);
    if (uffd < 0 || ioctl(uffd, UFFDIO_API, &(struct uffdio_api){UFFD_API, features}) != 0) return 0;
    start(serve, NULL);
    CHECK(ioctl(uffd, UFFDIO_REGISTER,
                &(struct uffdio_register){{(uintptr_t)from, size}, UFFDIO_REGISTER_MODE_MISSING}) == 0);
    return 1;
}

int main(void) {
    static char *volatile buffer;
    buffer = aligned_alloc(4096, 128 << 10);
    CHECK(madvise(buffer, 128 << 10, MADV_DONTNEED) == 0);
    if (fill_on_demand(buffer, 128 << 10, 0)) buffer[0] = 1;
    return finish();
}
