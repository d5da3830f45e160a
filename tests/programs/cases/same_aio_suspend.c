// what: a program without signals waits a second in aio_suspend, with a time-out, for a read that then
//       completes
// leaks: 0 0
// honest: yes
// probe: yes
// libs: -lrt
#include "case.h"
#include <aio.h>

int main(void) {
    static char byte;
    static struct aiocb request;
    int ends[2];
    usleep(300000); // time for a check to be answered before libc starts its I/O thread
    CHECK(pipe(ends) == 0);
    pid_t peer = fork();
    if (peer == 0) {
        sleep(1);
        _exit(write(ends[1], "x", 1) != 1);
    }
    request = (struct aiocb){
        .aio_fildes = ends[0], .aio_buf = &byte, .aio_nbytes = 1, .aio_sigevent.sigev_notify = SIGEV_NONE};
    CHECK(aio_read(&request) == 0);
    CHECK(aio_suspend((const struct aiocb *[]){&request}, 1, &(struct timespec){20}) == 0);
    CHECK(aio_return(&request) == 1);
    CHECK(wait_status(peer) == 0);
    return finish();
}
