// what: mq_notify with SIGEV_THREAD gives the kernel the only pointers to the callback's data and to
//       libc's copy of the attributes
// mode: free
// options: --cycle-every-ms 1 --poison
// resident: 1000
// libs: -lrt
#include "case.h"
#include <fcntl.h>
#include <mqueue.h>
#include <sched.h>

static void on_message(union sigval value) {
    CHECK(chain_intact(value.sival_ptr, 1));
    arrive();
}
static NOINLINE void subscribe(mqd_t queue) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(mq_notify(queue, &(struct sigevent){.sigev_notify = SIGEV_THREAD,
                                              .sigev_notify_function = on_message,
                                              .sigev_notify_attributes = &attributes,
                                              .sigev_value.sival_ptr = chain(1)}) == 0);
}

int main(void) {
    if (unshare(CLONE_NEWIPC) != 0) return finish(); // the queue's name is private to this process
    mqd_t queue = mq_open("/jobs", O_RDWR | O_CREAT | O_EXCL, 0600, NULL);
    CHECK(queue >= 0 && mq_unlink("/jobs") == 0);
    subscribe(queue);
    scrub();
    churn(60);
    CHECK(mq_send(queue, "x", 1, 0) == 0);
    await(1);
    return finish();
}
