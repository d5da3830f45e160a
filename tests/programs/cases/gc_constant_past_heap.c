// what: a queue is advanced without unlinking, while a global spells addresses that the heap has yet to
// reach;
//   a node there would hold all the 400 MiB after it
// mode: reclaim
#include "case.h"

static struct node *head, *tail;
static volatile uintptr_t constants[8];

static NOINLINE void push(void) {
    struct node *node = calloc(1, sizeof *node);
    CHECK(node != NULL);
    *(tail ? &tail->next : &head) = node;
    tail = node;
}

static NOINLINE void invent_constants(void) {
    for (size_t i = 0; i < 8; i++) constants[i] = (uintptr_t)tail + (40 << 20) + i * 200003;
}

int main(void) {
    push();
    invent_constants();
    scrub();
    for (size_t count = 0; count < (400 << 20) / sizeof(struct node); count++) {
        push();
        CHECK(head != NULL);
        head = head->next;
    }
    return finish();
}
