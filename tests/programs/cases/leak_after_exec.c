// what: the program execs itself while holding a block; only the second image leaks
// leaks: 1 77
#include "case.h"

static void *volatile held;

int main(int argc, char **argv) {
    if (argc == 1) {
        held = make(500);
        CHECK(execl(argv[0], argv[0], "again", (char *)NULL) == 0);
    }
    lose(77);
    return finish();
}
