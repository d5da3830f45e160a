// what: main returns while three threads are in the middle of malloc, realloc and free; no hang and no false
//   leak
// leaks: 0 0
#include "case.h"

static void *worker(void *arg) {
    arrive();
    for (size_t i = 0; !arg; i++) {
        void *p = realloc(make(16 + i % 100), 200 + i % 3000);
        ESCAPE(p);
        free(p);
        if (i % 2000 == 0) usleep(1);
    }
    return arg;
}

int main(void) {
    for (int i = 0; i < 3; i++) start(worker, NULL);
    await(3);
    return finish();
}
