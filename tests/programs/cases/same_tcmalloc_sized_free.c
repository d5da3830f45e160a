// what: a program linked with shared tcmalloc measures a malloc block with tc_malloc_size and frees it
//       with tc_free_sized
// leaks: 0 0
// libs: -l:libtcmalloc_minimal.so.4
#include "case.h"

size_t tc_malloc_size(void *);
void tc_free_sized(void *, size_t);

int main(void) {
    void *block = make(200);
    CHECK(tc_malloc_size(block) >= 200);
    tc_free_sized(block, 200);
    return finish();
}
