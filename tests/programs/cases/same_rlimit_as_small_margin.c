// what: the program limits its address space to 2 MiB above what it uses, and then allocates 40 KB
// leaks: 0 0
// honest: yes
#include "case.h"
#include <fcntl.h>
#include <sys/resource.h>

int main(void) {
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0);
    close(fd);
    rlim_t margin = 2 << 20;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){atol(text) * 4096 + margin, RLIM_INFINITY}) == 0);
    free(make(40000));
    return finish();
}
