// Leaks through calls that an optimiser inlines, clones, splits or turns into jumps. Each has its own size.
#include "case.h"
#include "vendor.h"

#define KEPT __attribute__((noinline))

static void *volatile sink;
static volatile int one = 1;

static void *inlined(size_t size) {
    return malloc(size);
}

KEPT void *tail_to_malloc(size_t size) {
    return inlined(size);
}

static KEPT void *tail_to_tail(size_t size) {
    return tail_to_malloc(size + 1);
}

static KEPT char *tail_to_libc(const char *text) {
    return strdup(text);
}

static KEPT void *tail_to_library(size_t size) {
    return vendor_alloc(size);
}

static KEPT void cloned(size_t size, int unused, const volatile int *flag) {
    (void)unused;
    if (*flag) sink = malloc(size);
}

static __attribute__((cold, noinline)) void complain(void) {
    BARRIER();
}

static KEPT void split(void) {
    if (!one) return;
    complain();
    sink = malloc(105);
}

static KEPT void zeroed(void) {
    void *block = malloc(1060);
    sink = memset(block, 0, 1060);
}

static KEPT void recurse(int depth) {
    if (depth)
        recurse(depth - 1);
    else
        sink = malloc(107);
}

static KEPT void formatted(void) {
    char *text = NULL;
    if (asprintf(&text, "%107d", one) > 0) sink = text;
}

static int compare(const void *a, const void *b) {
    sink = malloc(109);
    return a < b;
}

static void *in_thread(void *unused) {
    sink = malloc(110);
    return unused;
}

static KEPT int run(void) {
    sink = inlined(100);
    sink = tail_to_malloc(101);
    sink = tail_to_tail(101);
    sink = tail_to_libc("some text" + one);
    sink = tail_to_library(103);
    cloned(104, 0, &one);
    split();
    zeroed();
    recurse(one + 3);
    formatted();
    qsort((int[]){1, 2}, 2, sizeof(int), compare);
    join(start(in_thread, NULL));
    vendor_open();
    sink = NULL;
    return finish();
}

int main(void) {
    return run();
}
