// what: a program linked with shared mimalloc gives mi_free strings that libc allocated
// leaks: 0 0
// libs: -lmimalloc
#include "case.h"
#include <mimalloc.h>

int main(void) {
    for (int i = 0; i < 1000; i++) {
        char *text = strdup("a string from libc");
        ESCAPE(text);
        mi_free(text);
    }
    return finish();
}
