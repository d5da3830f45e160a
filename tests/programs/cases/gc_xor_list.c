// what: kept data is an XOR-linked list, so no word in memory holds the address of its inner nodes
// mode: spill
#include "case.h"

struct link {
    uintptr_t both;
    uint64_t stamp;
    unsigned char body[48];
};
static struct link *first;

static NOINLINE void build(void) {
    for (uint64_t i = 10000; i-- > 0;) {
        struct link *n = make(sizeof *n);
        fill(n->body, sizeof n->body);
        n->stamp = ~i;
        n->both = (uintptr_t)first;
        if (first) first->both ^= (uintptr_t)n;
        first = n;
    }
}

int main(void) {
    build();
    scrub();
    churn(400);
    struct link *before = NULL, *n = first;
    for (uint64_t i = 0; i < 10000; i++) {
        CHECK(n && n->stamp == ~i && intact(n->body, sizeof n->body));
        struct link *next = (struct link *)(n->both ^ (uintptr_t)before);
        before = n;
        n = next;
    }
    CHECK(n == NULL);
    return finish();
}
