// what: an unprivileged program locks only its future mappings, under an 8 MiB limit, keeps 1 MiB and
//       loses one block
// leaks: 1 52
// honest: yes
#include "case.h"
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static void *volatile kept[1000];

int main(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {0};
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    CHECK(syscall(SYS_capset, &header, none) == 0);
    CHECK(mlockall(MCL_FUTURE) == 0);
    for (int i = 0; i < 1000; i++) kept[i] = make(16 + 2 * i);
    lose(52);
    return finish();
}
