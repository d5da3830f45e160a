// what: the program re-executes itself under a 512 MiB address-space limit and then uses 100 MiB
// leaks: 0 0
#include "case.h"
#include <sys/resource.h>

int main(int argc, char **argv) {
    static void *blocks[100];
    if (argc == 1) {
        struct rlimit limit = {512 << 20, 512 << 20};
        CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
        CHECK(execl(argv[0], argv[0], "limited", (char *)NULL) == 0);
    }
    for (int i = 0; i < 100; i++) {
        CHECK((blocks[i] = malloc(1 << 20)) != NULL);
        fill(blocks[i], 4096);
    }
    for (int i = 0; i < 100; i++) free(blocks[i]);
    return finish();
}
