// what: a plugin in a link namespace of its own, with its own libc, loses a block; the run must not be
//       called clean
// leaks: 1 77
// honest: yes
// plugin: yes
// libs: -ldl
#include "case.h"
#ifdef PLUGIN
void plugin_entry(void) {
    lose(77);
    BARRIER();
}
#else
#include <dlfcn.h>

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *lib = dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW);
    CHECK(lib != NULL);
    ((void (*)(void))dlsym(lib, "plugin_entry"))();
    return finish();
}
#endif
