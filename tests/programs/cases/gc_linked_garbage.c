// what: a queue of 200 live nodes is advanced without unlinking; one stale pointer would hold all the 400 MiB
//   after it
// mode: reclaim
#include "case.h"

static struct node *head, *tail;

static NOINLINE void push(uint64_t id) {
    struct node *n = calloc(1, sizeof *n);
    CHECK(n != NULL);
    n->stamp = ~id;
    if (tail)
        tail->next = n;
    else
        head = n;
    tail = n;
}

static NOINLINE void pop(uint64_t id) {
    CHECK(head->stamp == ~id);
    head = head->next;
}

int main(void) {
    for (uint64_t id = 0; id < (400 << 20) / sizeof(struct node) + 200; id++) {
        push(id);
        if (id >= 200) pop(id - 200);
    }
    return finish();
}
