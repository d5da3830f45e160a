// Uses the vendor's library, and so has its leak. Each argument adds to that.
#include "case.h"
#include "vendor.h"

static void open_session(void) {
    vendor_open();
}

static void forget_buffer(void) {
    ESCAPE(vendor_alloc(56));
}

static void forget_same_size(void) {
    ESCAPE(vendor_alloc(40));
}

static void open_another(void) {
    vendor_open();
}

static int given(char **arguments, const char *word) {
    while (*arguments && strcmp(*arguments, word) != 0) arguments++;
    return *arguments != NULL;
}

static void two_calls(int earlier, int later) {
    if (earlier) ESCAPE(malloc(24));
    if (later) ESCAPE(malloc(72));
}

static void two_wrapped_calls(int first, int second) {
    if (first) ESCAPE(make(48));
    if (second) ESCAPE(make(48));
}

static void descend(size_t depth, size_t size) {
    if (depth) descend(depth - 1, size);
    if (!depth) ESCAPE(malloc(size));
    BARRIER();
}

int main(int count, char **arguments) {
    (void)count;
    if (!given(arguments, "fixed")) open_session();
    if (given(arguments, "again")) open_session();
    if (given(arguments, "buffer")) forget_buffer();
    if (given(arguments, "same-size")) forget_same_size();
    if (given(arguments, "callback")) vendor_each(forget_buffer);
    if (given(arguments, "new-caller")) open_another();
    two_calls(given(arguments, "earlier"), given(arguments, "later"));
    two_wrapped_calls(given(arguments, "first"), given(arguments, "second"));
    for (size_t depth = 1; depth < 4; depth++)
        if (given(arguments, depth == 1 ? "shallow" : "deep")) descend(depth, 80 + depth);
    if (given(arguments, "crash")) raise(SIGKILL);
    scrub();
    return given(arguments, "fail");
}
