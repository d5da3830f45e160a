// What daemons and sandboxes do to a whole process.
#include "chaos.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static void lower_limit(int resource, rlim_t value) {
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value < limit.rlim_cur ? value : limit.rlim_cur;
    CHECK(setrlimit(resource, &limit) == 0);
}

// The program and what it starts make none of these calls.
static void die_on_a_call_of_the_librarys(struct actor *director) {
    static const unsigned numbers[] = {
        SYS_mincore,  SYS_msync,         SYS_tee,    SYS_sysinfo,   SYS_fdatasync,
        SYS_statfs,   SYS_getrlimit,     SYS_getcwd, SYS_faccessat, SYS_sched_getaffinity,
        SYS_readlink, SYS_rt_sigpending, SYS_waitid, SYS_shutdown};
    unsigned number = numbers[roll(director, COUNT_OF(numbers))];
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    observe(director, "filter on %u: %d\n", number,
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}));
}

void change_surroundings(struct actor *director) {
    unsigned change = roll(director, 8);
    observe(director, "surroundings %u\n", change);
    switch (change) {
    case 0:
    case 1:
        if (geteuid() == 0) CHECK(setuid(65534) == 0);
        break;
    case 2: lower_limit(RLIMIT_NOFILE, 128); break;
    case 3: lower_limit(RLIMIT_AS, 4UL << 30); break;
    case 4: lower_limit(RLIMIT_FSIZE, 2 << 20); break;
    case 5: CHECK(clearenv() == 0); break;
    default: die_on_a_call_of_the_librarys(director);
    }
}
