// what: the program closes descriptors above 2 and reuses the numbers for pipes; nothing else reads or writes
//   them
// leaks: 0 0
#include "case.h"
#include <fcntl.h>

int main(void) {
    int fds[30][2];
    char got[8];
    free(make(100));
    for (int fd = 3; fd < 1024; fd++) close(fd);
    for (int i = 0; i < 30; i++) CHECK(pipe2(fds[i], O_NONBLOCK) == 0 && write(fds[i][1], "mine", 4) == 4);
    for (int i = 0; i < 2000; i++) free(make(16 + i * 7));
    for (int i = 0; i < 30; i++) CHECK(read(fds[i][0], got, 8) == 4 && !memcmp(got, "mine", 4));
    return finish();
}
