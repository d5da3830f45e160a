// what: under a limit on address space that is less than a step away, an allocation collects and succeeds
// mode: free
#include "case.h"
#include <sys/resource.h>

int main(void) {
    struct node *kept = chain(1);
    size_t pages = 0;
    char text[64] = "";
    FILE *statm = fopen("/proc/self/statm", "r");
    CHECK(statm && fgets(text, sizeof text, statm) && (pages = strtoul(text, NULL, 10)));
    rlim_t limit = pages * 4096 + (12 << 20);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    churn(400);
    CHECK(chain_intact(kept, 1));
    return finish();
}
