// what: a program without signals runs a coroutine on a 1 KiB stack while main makes garbage; the data
//       below that stack stays intact
// mode: reclaim
// resident: 1000
// libs: -Wl,-z,now
#include "case.h"
#include <ucontext.h>
static ucontext_t task, scheduler;
static volatile int stop;
static struct { char data[16384], stack[1024]; } area;

static void body(void) {
    arrive();
    while (!stop) {
    }
}
static void *schedule(void *unused) {
    CHECK(getcontext(&task) == 0);
    task.uc_stack = (stack_t){.ss_sp = area.stack, .ss_size = sizeof area.stack};
    task.uc_link = &scheduler;
    makecontext(&task, body, 0);
    CHECK(swapcontext(&scheduler, &task) == 0);
    return unused;
}

int main(void) {
    fill(area.data, sizeof area.data);
    pthread_t thread = start(schedule, NULL);
    await(1);
    churn(100);
    stop = 1;
    join(thread);
    CHECK(intact(area.data, sizeof area.data));
    return finish();
}
