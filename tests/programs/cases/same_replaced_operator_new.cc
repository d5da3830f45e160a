// what: the program replaces only the plain operators, and the array, nothrow and sized ones call those
// leaks: 0 0
#include "case.h"
#include <new>

static int balance, calls;

void *operator new(size_t size) {
    balance++;
    calls++;
    return (char *)make(size + 16) + 16;
}

void operator delete(void *p) noexcept {
    balance--;
    free((char *)p - 16); // NOLINT(clang-analyzer-unix.MismatchedDeallocator): it came from malloc
}

int main() {
    void *blocks[] = {operator new(8), operator new[](8), operator new(8, std::nothrow)};
    operator delete(blocks[0], std::nothrow);
    operator delete[](blocks[1]);
    operator delete(blocks[2]);
    CHECK(calls == 3 && balance == 0);
    return finish();
}
