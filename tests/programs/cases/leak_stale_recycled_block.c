// what: the last pointer was in a freed block whose memory comes back from malloc, live but never written
// leaks: 1 40
#include "case.h"

static void *volatile fresh;

static NOINLINE void recycle(void) {
    void **holder = make(256);
    holder[20] = make(40);
    ESCAPE(holder);
    free(holder);
    fresh = malloc(256);
}

int main(void) {
    recycle();
    return finish();
}
