// what: a dropped list of two million 16-byte nodes, which a recursive marker cannot walk
// leaks: 2000000 32000000
#include "case.h"

static NOINLINE void drop_list(void) {
    void **head = NULL;
    for (int i = 0; i < 2000000; i++) {
        void **n = make(16);
        n[0] = head;
        head = n;
    }
    ESCAPE(head);
}

int main(void) {
    drop_list();
    return finish();
}
