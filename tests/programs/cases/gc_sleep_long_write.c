// what: one blocking 1 MiB write to a full pipe is not cut to a partial count while main makes garbage
// mode: reclaim
#include "case.h"

static int fds[2];

static void *writer(void *arg) {
    void *data = make(1 << 20);
    arrive();
    CHECK(write(fds[1], data, 1 << 20) == 1 << 20);
    return arg;
}

int main(void) {
    static char got[1 << 20];
    CHECK(pipe(fds) == 0);
    pthread_t t = start(writer, NULL);
    await(1);
    churn(400);
    for (ssize_t have = 0, n; have < 1 << 20; have += n)
        CHECK((n = read(fds[0], got + have, sizeof got - have)) > 0);
    join(t);
    CHECK(intact(got, sizeof got));
    return finish();
}
