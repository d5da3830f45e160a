// what: a dropped 4 MiB block, big enough for a mapping of its own, holds the only pointer to a 40-byte one
// leaks: 2 4194344
#include "case.h"

static NOINLINE void drop_table(void) {
    void **table = make(4 << 20);
    table[300000] = make(40);
    ESCAPE(table);
}

int main(void) {
    drop_table();
    return finish();
}
