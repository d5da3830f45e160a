// what: the only pointers are in a timer, a signal stack, shared and sbrk memory, and a sealed page
// leaks: 0 0
// libs: -lrt
#include "case.h"
#include <sys/shm.h>

static NOINLINE void setup(void) {
    static timer_t timer; // a pointer to a block in old glibc
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_ptr = make(24)};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = make(1 << 16), .ss_size = 1 << 16}, NULL) == 0);
    int segment = shmget(IPC_PRIVATE, 1 << 20, 0600);
    void **places[] = {map_pages(1 << 30, MAP_SHARED | MAP_NORESERVE), shmat(segment, NULL, 0), sbrk(1 << 20),
                       map_pages(1 << 20, MAP_PRIVATE)};
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
    for (int i = 0; i < 4; i++) places[i][100000] = make(40);
    CHECK(mprotect(places[3], 1 << 20, PROT_NONE) == 0);
}

int main(void) {
    setup();
    return finish();
}
