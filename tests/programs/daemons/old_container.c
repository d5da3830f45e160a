// old_container ERRNO COMMAND...: runs the command as an older container engine would. Newer system calls
// and unshare fail with ERRNO, and no file system makes unnamed files.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_OF_LINUX_5 = 424, CLONE3 = 435 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL_IF(test, value, error)                                                                          \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    unsigned error = (unsigned)atoi(argv[1]);
    struct sock_filter rules[] = {
        LOAD(nr),
        FAIL_IF(BPF_JEQ, CLONE3, ENOSYS), // glibc starts no thread after any other error
        FAIL_IF(BPF_JGE, FIRST_OF_LINUX_5, error),
        FAIL_IF(BPF_JEQ, SYS_unshare, error),
        FAIL_IF(BPF_JEQ, SYS_setns, error),
        FAIL_IF(BPF_JEQ, SYS_userfaultfd, error),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        LOAD(args[2]),
        FAIL_IF(BPF_JSET, O_TMPFILE & ~O_DIRECTORY, EOPNOTSUPP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        return 2;
    execvp(argv[2], argv + 2);
    return 127;
}
