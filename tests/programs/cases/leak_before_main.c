// what: leaks in a constructor (56) and in .preinit_array (40), which runs before any library's constructor
// leaks: 2 96
#include "case.h"

static void earliest(void) {
    lose(40);
}
__attribute__((used, section(".preinit_array"))) static void (*const hook)(void) = earliest;

__attribute__((constructor)) static void early(void) {
    lose(56);
}

int main(void) {
    return finish();
}
