// what: the program leaks and leaves its output for exit() to flush; the report must not swallow it
// leaks: 1 80
#include "case.h"

int main(void) {
    static char buffer[256];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    puts("ok");
    lose(80);
    scrub();
    return 0;
}
