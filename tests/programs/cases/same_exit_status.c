// what: a program without leaks keeps its own exit status
// leaks: 0 0
// exit: 7
#include "case.h"

int main(void) {
    free(make(40));
    say_ok();
    return 7;
}
