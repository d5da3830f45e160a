// what: under an address-space limit, 1 KiB blocks are taken until malloc fails; a reserve is freed, and
//       that repeats
// leaks: 0 0
#include "case.h"
#include <sys/resource.h>

static void *reserves[4], *volatile head;

int main(void) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){200 << 20, 200 << 20}) == 0);
    for (int i = 0; i < 4; i++) reserves[i] = make(1 << 20);
    for (int i = 0; i <= 4; i++) {
        int got = 0;
        for (void **p; (p = malloc(1024)); got++) *p = head, head = p;
        CHECK(got > 0);
        if (i < 4) free(reserves[i]);
    }
    while (head) {
        void *next = *(void **)head;
        free(head);
        head = next;
    }
    return finish();
}
