// what: malloc and free are looked up in libc's own handle, as foreign-function interfaces do
// leaks: 0 0
// libs: -ldl
#include "case.h"
#include <dlfcn.h>

int main(void) {
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    ((void (*)(void *))dlsym(libc, "free"))(make(40));
    free(fill(((void *(*)(size_t))dlsym(libc, "malloc"))(56), 56));
    return finish();
}
