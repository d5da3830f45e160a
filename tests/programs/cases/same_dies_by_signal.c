// what: a program that ends itself with SIGTERM still dies of that signal
// leaks: 0 0
// exit: 143
#include "case.h"

int main(void) {
    free(make(40));
    say_ok();
    signal(SIGTERM, SIG_DFL);
    raise(SIGTERM);
    return 1;
}
