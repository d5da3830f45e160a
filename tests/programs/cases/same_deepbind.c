// what: an RTLD_DEEPBIND plugin frees the host's block and one from strdup, and the host frees the plugin's
// leaks: 0 0
// plugin: yes
// libs: -ldl
#include "case.h"
#ifdef PLUGIN
void *plugin_swap(void *theirs, const char *text) {
    char *copy = strdup(text);
    ESCAPE(copy);
    free(copy);
    CHECK(intact(theirs, 40));
    free(theirs);
    return make(56);
}
#else
#include <dlfcn.h>

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *lib = dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND);
    CHECK(lib != NULL);
    void *(*swap)(void *, const char *) = (void *(*)(void *, const char *))dlsym(lib, "plugin_swap");
    for (int i = 0; i < 100; i++) {
        void *p = swap(make(40), "some text");
        CHECK(intact(p, 56));
        free(p);
    }
    return finish();
}
#endif
