// what: a list is held only as the user data of a request in an io_uring that has neither descriptor nor
//       mapping; it must survive
// mode: reclaim
// options: --poison
// resident: 300
// gap: io_uring
#include "case.h"
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/syscall.h>

// From Linux 6.5; older headers lack the names. The last field of each offsets structure is the address of
// the caller's memory.
enum { NO_MMAP = 1 << 14, REGISTERED_FD_ONLY = 1 << 15, REGISTERED_RING = 1 << 4 };
#define USER_ADDRESS(offsets) ((uint64_t *)(&(offsets) + 1))[-1]

static struct io_uring_params params = {.flags = NO_MMAP | REGISTERED_FD_ONLY};
static struct io_uring_sqe *request;
static char *rings;
static int ring;

static NOINLINE void submit_poll(int fd) {
    *request = (struct io_uring_sqe){
        .opcode = IORING_OP_POLL_ADD, .fd = fd, .poll_events = POLLIN, .user_data = (uintptr_t)chain(1)};
    __atomic_store_n((unsigned *)(rings + params.sq_off.tail), 1, __ATOMIC_RELEASE);
    CHECK(syscall(SYS_io_uring_enter, ring, 1, 0, REGISTERED_RING, NULL, 0) == 1);
    explicit_bzero(request, sizeof *request); // as the next request in this slot would
}

int main(void) {
    USER_ADDRESS(params.sq_off) = (uintptr_t)(request = map_pages(4096, MAP_SHARED));
    USER_ADDRESS(params.cq_off) = (uintptr_t)(rings = map_pages(4096, MAP_SHARED));
    ring = syscall(SYS_io_uring_setup, 4, &params);
    if (ring < 0) return finish(); // this kernel has no such rings

    int wake[2];
    CHECK(pipe(wake) == 0);
    submit_poll(wake[0]);
    scrub();
    churn(120); // fits the limit even if nothing is reclaimed

    CHECK(write(wake[1], "!", 1) == 1);
    CHECK(syscall(SYS_io_uring_enter, ring, 0, 1, REGISTERED_RING | IORING_ENTER_GETEVENTS, NULL, 0) == 0);
    struct io_uring_cqe *completion = (struct io_uring_cqe *)(rings + params.cq_off.cqes);
    CHECK(chain_intact((void *)completion->user_data, 1));
    return finish();
}
