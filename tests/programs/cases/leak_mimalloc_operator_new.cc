// what: operator new and delete come from mimalloc's header; one object is deleted and ten are lost
// leaks: 10 400
// libs: -lmimalloc
#include "case.h"
#include <mimalloc-new-delete.h>

struct record {
    char bytes[40];
};

static NOINLINE record *create() {
    return static_cast<record *>(fill(new record, sizeof(record)));
}
static NOINLINE void forget() {
    ESCAPE(create());
}

int main() {
    delete create();
    for (int i = 0; i < 10; i++) forget();
    return finish();
}
