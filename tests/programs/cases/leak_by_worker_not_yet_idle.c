// what: a worker says that it is done, and still has the block in its frame for a moment while main returns
// leaks: 1 80
// stack: work
#include "case.h"

static int done[2];

static NOINLINE void work(void) {
    void *volatile block = make(80);
    CHECK(write(done[1], "!", 1) == 1);
    for (int64_t end = now_ns() + 500000; now_ns() < end;) continue;
    CHECK(block != NULL);
    block = NULL;
}

static void *serve(void *unused) {
    work();
    scrub();
    park();
    return unused;
}

int main(void) {
    char byte;
    CHECK(pipe(done) == 0);
    start(serve, NULL);
    CHECK(read(done[0], &byte, 1) == 1);
    return finish();
}
