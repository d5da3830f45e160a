// what: 400 MiB of garbage while 12 MiB stays reachable from a global array and from the stack
// mode: reclaim
#include "case.h"

static struct node *kept[1000];

int main(void) {
    struct node *local = chain(5000);
    for (int i = 0; i < 1000; i++) kept[i] = chain(i);
    churn(400);
    for (int i = 0; i < 1000; i++) CHECK(chain_intact(kept[i], i));
    CHECK(chain_intact(local, 5000));
    return finish();
}
