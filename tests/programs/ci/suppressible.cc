// Leaks for suppression rules to tell apart. Each has its own size.
#include <cstdlib>
#include <cstring>

extern "C" {
#include "vendor.h"
}

static void *volatile sink;

struct node {
    void *next;
    void *other;
};

namespace app {
__attribute__((always_inline)) inline void inlined() {
    sink = malloc(101);
}

void array() {
    sink = new char[102];
}
} // namespace app

extern "C" {
void plain() {
    sink = malloc(100);
    app::inlined();
}

void aligned() {
    sink = aligned_alloc(64, 128);
}

void copied() {
    static const char *volatile text = "eleven long";
    sink = strdup(text);
}

void resized() {
    sink = realloc(malloc(1), 103);
}

void *make_payload() {
    return calloc(1, 1000);
}

void first_holder(void *shared) {
    auto *holder = static_cast<node *>(malloc(32));
    *holder = {shared, malloc(2000)};
    sink = holder;
}

void second_holder(void *shared) {
    auto *holder = static_cast<node *>(malloc(48));
    *holder = {shared, nullptr};
    sink = holder;
}

void two_holders() {
    void *shared = make_payload();
    first_holder(shared);
    second_holder(shared);
}

void clear_stack() {
    volatile char dead[16384];
    for (auto &byte : dead) byte = 0;
}
}

int main() {
    plain();
    app::array();
    aligned();
    copied();
    resized();
    two_holders();
    vendor_open();
    sink = nullptr;
    clear_stack();
}
