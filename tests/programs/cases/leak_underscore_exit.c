// what: the program leaks and ends by _exit, which runs no handlers
// leaks: 1 80
#include "case.h"

int main(void) {
    lose(80);
    _exit(finish());
}
