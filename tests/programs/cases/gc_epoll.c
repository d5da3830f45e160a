// what: kept data is reachable only through epoll_event.data.ptr values that the kernel holds
// mode: reclaim
#include "case.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>

static NOINLINE void watch(int ep, int fd, int id) {
    struct epoll_event ev = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = chain(id)};
    CHECK(epoll_ctl(ep, EPOLL_CTL_ADD, fd, &ev) == 0);
}

int main(void) {
    int ep = epoll_create1(0), fds[64];
    for (int i = 0; i < 64; i++) watch(ep, fds[i] = eventfd(0, 0), i);
    scrub();
    churn(400);
    for (int i = 0; i < 64; i++) {
        struct epoll_event ev;
        CHECK(eventfd_write(fds[i], 1) == 0 && epoll_wait(ep, &ev, 1, 0) == 1);
        CHECK(chain_intact(ev.data.ptr, i));
    }
    return finish();
}
