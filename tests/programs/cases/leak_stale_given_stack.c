// what: copies of the lost pointer stay on a stack that the program gave to a thread, and still has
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
    pthread_attr_t attr;
    pthread_t t;
    pthread_attr_init(&attr);
    CHECK(pthread_attr_setstack(&attr, map_pages(1 << 18, MAP_PRIVATE), 1 << 18) == 0);
    CHECK(pthread_create(&t, &attr, worker, NULL) == 0);
    join(t);
    return finish();
}
