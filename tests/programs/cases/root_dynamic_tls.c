// what: the only pointers are in a dlopen'd library's TLS (too big for the static surplus), in two threads
// leaks: 0 0
// plugin: yes
// libs: -ldl
#include "case.h"
#ifdef PLUGIN
static __thread void *volatile slots[2048];

void plugin_setup(void) {
    slots[2047] = make(48);
}
#else
#include <dlfcn.h>

static void (*setup)(void);

static void *worker(void *arg) {
    setup();
    park();
    return arg;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *lib = dlopen(argv[1], RTLD_NOW);
    CHECK(lib != NULL);
    setup = (void (*)(void))dlsym(lib, "plugin_setup");
    start(worker, NULL);
    await(1);
    setup();
    return finish();
}
#endif
