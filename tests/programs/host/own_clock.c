// Replaces clock_gettime, as a test with a fake clock would, and makes garbage. It never calls that itself.
#include "case.h"
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    _exit(1);
}

int main(void) {
    for (int i = 0; i < 200000; i++) lose(256);
    return 0;
}
