// what: a plugin holds a block in a global and is dlclosed; the stack must still name its functions
// leaks: 1 80
// stack: plugin_inner plugin_entry main
// plugin: yes
// libs: -ldl
#include "case.h"
#ifdef PLUGIN
static void *volatile cache;

static NOINLINE void plugin_inner(void) {
    cache = fill(malloc(80), 80);
}
void plugin_entry(void) {
    plugin_inner();
    BARRIER();
}
#else
#include <dlfcn.h>

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *lib = dlopen(argv[1], RTLD_NOW);
    CHECK(lib != NULL);
    ((void (*)(void))dlsym(lib, "plugin_entry"))();
    CHECK(dlclose(lib) == 0);
    return finish();
}
#endif
