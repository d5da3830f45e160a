// what: copies of the lost pointer fill a returned-from frame, unscrubbed, which exit's own frames then
//   overlay
// leaks: 1 80
#include "case.h"

static NOINLINE void spread(void) {
    void *volatile copies[1024];
    void *p = make(80);
    for (int i = 0; i < 1024; i++) copies[i] = p;
    ESCAPE(copies);
}

int main(void) {
    say_ok();
    spread();
    return 0;
}
