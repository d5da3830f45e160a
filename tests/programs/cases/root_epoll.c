// what: the only pointer is an epoll_event.data.ptr that the kernel holds and gives back on request
// leaks: 0 0
#include "case.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>

static int ep;

static NOINLINE void setup(void) {
    struct epoll_event ev = {.events = EPOLLIN, .data.ptr = make(80)};
    ep = epoll_create1(0);
    CHECK(epoll_ctl(ep, EPOLL_CTL_ADD, eventfd(1, 0), &ev) == 0);
}

static NOINLINE void verify(void) {
    struct epoll_event ev;
    CHECK(epoll_wait(ep, &ev, 1, 0) == 1 && intact(ev.data.ptr, 80));
}

int main(void) {
    setup();
    verify();
    return finish();
}
