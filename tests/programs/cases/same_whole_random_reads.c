// what: in a program without signals, getrandom and reads of /dev/urandom and /dev/zero fill a whole 16 MB
//       buffer each time
// leaks: 0 0
// probe: yes
#include "case.h"
#include <fcntl.h>
#include <sys/random.h>
enum { SIZE = 16000000 };

int main(void) {
    char *buffer = map_pages(SIZE, MAP_PRIVATE);
    int random = open("/dev/urandom", O_RDONLY), zero = open("/dev/zero", O_RDONLY);
    for (int64_t end = now_ns() + 1000000000; now_ns() < end;) {
        CHECK(getrandom(buffer, SIZE, 0) == SIZE);
        CHECK(read(random, buffer, SIZE) == SIZE);
        CHECK(pread(zero, buffer, SIZE, 0) == SIZE);
    }
    return finish();
}
