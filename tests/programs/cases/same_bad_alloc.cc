// what: a failing operator new calls the new_handler until it is removed, then throws bad_alloc; nothrow
//   gives null
// leaks: 0 0
#include "case.h"
#include <new>

static volatile size_t huge = 1UL << 60;
static char *volatile result;
static volatile int calls;

static void handler() {
    calls = calls + 1;
    if (calls == 3) std::set_new_handler(nullptr);
}

int main() {
    bool thrown = false;
    std::set_new_handler(handler);
    try {
        result = new char[huge];
    } catch (const std::bad_alloc &) {
        thrown = true;
    }
    CHECK(thrown && calls == 3);
    result = new (std::nothrow) char[huge];
    CHECK(result == nullptr);
    return finish();
}
