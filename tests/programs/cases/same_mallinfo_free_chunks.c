// what: mallinfo2 does not claim free bytes in zero free chunks (fordblks / ordblks is a usual
//       fragmentation figure)
// leaks: 0 0
#include "case.h"
#include <malloc.h>

int main(void) {
    void *p = make(100);
    struct mallinfo2 info = mallinfo2();
    CHECK(info.fordblks == 0 || info.ordblks > 0);
    free(p);
    return finish();
}
