// what: one leak from each operator new: plain 24, array 50, nothrow 24 and 70, aligned 128 and 256, both 128
// leaks: 7 680
#include "case.h"
#include <new>

struct small {
    char c[24];
};
struct alignas(128) wide {
    char c[128];
};

static NOINLINE void drop_all() {
    fill(new small, 24);
    fill(new char[50], 50);
    fill(new (std::nothrow) small, 24);
    fill(new (std::nothrow) char[70], 70);
    fill(new wide, 128);
    fill(new wide[2], 256);
    fill(new (std::nothrow) wide, 128);
}

int main() {
    drop_all();
    return finish();
}
