// Says whether the library is there. Given an argument, it also leaks ten bytes.
#include <leaksweep.h>
#include <stdio.h>

static __attribute__((noinline)) void forget(void) {
    puts(strdup("forgotten"));
}

int main(int argc, char **argv) {
    if (argc > 1 && argv[1]) forget();
    printf("active: %d\n", leaksweep_active());
    return 0;
}
