// Loses 40 bytes through a function that is always inlined. The tests look for the marked lines.
#include "case.h"

static inline __attribute__((always_inline)) void *node_new(void) {
    return malloc(40); // in node_new
}

static NOINLINE void load_config(void) {
    void *node = node_new(); // in load_config
    ESCAPE(node);
} // NOLINT(clang-analyzer-unix.Malloc)

int main(void) {
    load_config(); // in main
    return finish();
}
