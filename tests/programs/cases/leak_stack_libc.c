// what: the leak is allocated inside asprintf; the stack must get out of libc to the caller
// leaks: 1 9
// stack: format_label main
#include "case.h"

static NOINLINE void format_label(int n) {
    char *text;
    CHECK(asprintf(&text, "label-%d", n) == 8);
}

int main(void) {
    format_label(42);
    return finish();
}
