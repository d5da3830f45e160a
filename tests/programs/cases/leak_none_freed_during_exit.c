// what: blocks known only by inverted addresses are freed by an atexit handler and by the program's and a
//   plugin's destructors
// leaks: 0 0
// plugin: yes
// libs: -ldl
#include "case.h"

static uintptr_t for_destructor;

__attribute__((constructor)) static void acquire(void) {
    for_destructor = make_inverted(40);
}
__attribute__((destructor)) static void release(void) {
    free((void *)~for_destructor);
}

#ifndef PLUGIN
#include <dlfcn.h>

static uintptr_t for_handler;

static void handler(void) {
    free((void *)~for_handler);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && dlopen(argv[1], RTLD_NOW) != NULL);
    for_handler = make_inverted(56);
    atexit(handler);
    return finish();
}
#endif
