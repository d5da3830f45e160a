// what: copies of the lost pointer stay on the stack of a joined thread, which glibc keeps mapped for reuse
// leaks: 1 80
#include "case.h"

static void *worker(void *arg) {
    void *volatile copies[1024];
    void *p = make(80);
    for (int i = 0; i < 1024; i++) copies[i] = p;
    ESCAPE(copies);
    return arg;
}

int main(void) {
    join(start(worker, NULL));
    return finish();
}
