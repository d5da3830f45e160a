// what: a worker chroots to an empty folder, as HAProxy's do, then keeps one block and loses another
// leaks: 1 200
// stack: serve main
// gap: some memory
// root: yes
#include "case.h"

static void *volatile held;

static NOINLINE void serve(void) {
    held = make(100);
    lose(200);
    BARRIER();
}

int main(void) {
    char jail[] = "jail-XXXXXX";
    CHECK(mkdtemp(jail) != NULL);
    pid_t worker = fork();
    if (worker == 0) {
        CHECK(chroot(jail) == 0 && chdir("/") == 0);
        serve();
        scrub();
        exit(0);
    }
    int status = wait_status(worker);
    CHECK(rmdir(jail) == 0 && status == 0);
    return finish();
}
