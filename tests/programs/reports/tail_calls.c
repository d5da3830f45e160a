// Leaks through tail calls. It includes nothing, so that it builds for a machine whose libc is not installed.
// The nth call in main loses n bytes.
#define KEPT __attribute__((noinline))

void *malloc(__SIZE_TYPE__ size);
void *exported(__SIZE_TYPE__ size);

#ifdef LIBRARY
static KEPT void *hidden(__SIZE_TYPE__ size) {
    return malloc(size);
}

void *exported(__SIZE_TYPE__ size) {
    return hidden(size);
}
#else
void *volatile sink;

static void *inlined(__SIZE_TYPE__ size) {
    return malloc(size);
}

KEPT void *to_malloc(__SIZE_TYPE__ size) {
    return inlined(size);
}

KEPT void *to_tail_call(__SIZE_TYPE__ size) {
    return to_malloc(size + 1);
}

KEPT void *to_library(__SIZE_TYPE__ size) {
    return exported(size);
}

KEPT void *if_wanted(__SIZE_TYPE__ size) {
    return size ? to_malloc(size) : 0;
}

int main(void) {
    sink = malloc(1);
    sink = to_malloc(2);
    sink = to_tail_call(2);
    sink = to_library(4);
    sink = exported(5);
    sink = if_wanted(6);
    sink = 0;
    return 0;
}
#endif
