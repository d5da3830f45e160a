// what: libc keeps blocks of its own after a failed dlopen, setlocale, localtime, strerror and many atexit
//   calls
// leaks: 0 0
// libs: -ldl
#include "case.h"
#include <dlfcn.h>
#include <locale.h>

static void nothing(void) {
}

static NOINLINE void setup(void) {
    time_t t = 86400;
    CHECK(dlopen("/nonexistent/libcase.so", RTLD_NOW) == NULL && dlerror() != NULL);
    setlocale(LC_ALL, "C.UTF-8");
    CHECK(localtime(&t) != NULL && strerror(123456) != NULL);
    for (int i = 0; i < 100; i++) CHECK(atexit(nothing) == 0);
}

int main(void) {
    setup();
    return finish();
}
