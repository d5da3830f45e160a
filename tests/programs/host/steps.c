// steps STEP[=VALUE]...: does each step in turn, and then returns 0. A test spells out the life of a process
// with it: `steps leak drop_privileges raise_signal=15`.
#include "case.h"
#include <aio.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { NOBODY = 65534, KEPT_CHAINS = 500, LEAK_SIZE = 80, GARBAGE_SIZE = 256 };
static struct node *kept[KEPT_CHAINS];
static uintptr_t hidden;
static int calls_denied;
static char **later_steps;

// The linker gathers the steps into one array.
struct step {
    const char *name;
    void (*run)(const char *value);
};
extern const struct step __start_steps[], __stop_steps[];
#define STEP(name)                                                                                           \
    static void name(const char *value);                                                                     \
    static const struct step step_##name __attribute__((used, section("steps"))) = {#name, name};            \
    static NOINLINE void name(const char *value __attribute__((unused)))

// ---- The heap ----

STEP(leak) {
    lose(LEAK_SIZE);
    BARRIER();
}

STEP(keep) {
    for (int i = 0; i < KEPT_CHAINS; i++) kept[i] = chain(i);
}

STEP(hide) {
    hidden = ~(uintptr_t)chain(KEPT_CHAINS);
}

STEP(verify) {
    for (int i = 0; i < KEPT_CHAINS && kept[i]; i++) CHECK(chain_intact(kept[i], i));
    CHECK(!hidden || chain_intact((void *)~hidden, KEPT_CHAINS));
}

// Loses that many MiB. Once system calls are denied, malloc may fail, as it would natively.
STEP(garbage) {
    for (long i = 0; i < (atol(value) << 20) / GARBAGE_SIZE; i++) {
        void *block = malloc(GARBAGE_SIZE);
        if (!block && calls_denied) return;
        CHECK(block != NULL);
        ESCAPE(memset(block, 0xee, GARBAGE_SIZE));
    }
}

// Says how many MiB it lost before its input ended, or before the limit.
STEP(garbage_until_eof) {
    int mib = 0;
    struct pollfd input = {.events = POLLIN};
    for (; mib < atoi(value) && poll(&input, 1, 2) == 0; mib++) garbage("1");
    dprintf(1, "lost %d\n", mib);
}

// ---- Other threads ----

static void *hold_a_block(void *unused) {
    void *volatile held = make(40);
    park();
    return unused ? unused : held;
}

STEP(thread) {
    int before = arrivals;
    start(hold_a_block, NULL);
    await(before + 1);
}

static void *make_much_garbage(void *unused) {
    for (int mib = 0; mib < 2000; mib++) garbage("1");
    return unused;
}

STEP(garbage_thread) {
    start(make_much_garbage, NULL);
    usleep(atoi(value));
}

// libc starts a thread of its own for this, which then blocks in the read.
STEP(read_asynchronously) {
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    int ends[2];
    CHECK(pipe(ends) == 0);
    request.aio_fildes = ends[0];
    CHECK(aio_read(&request) == 0);
}

// ---- Surroundings ----

STEP(change_directory) {
    CHECK(chdir("/") == 0);
}

STEP(clear_environment) {
    CHECK(clearenv() == 0);
}

// As servers do to make room for a title.
STEP(overwrite_environment) {
    for (char **entry = environ; *entry; entry++) memset(*entry, 'x', strlen(*entry));
}

STEP(close_descriptors) {
    CHECK(close_range(0, ~0U, 0) == 0);
}

STEP(limit_descriptors) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){atol(value), atol(value)}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
}

STEP(limit_file_size) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){atol(value), atol(value)}) == 0);
}

STEP(forbid_processes) {
    CHECK(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
}

STEP(limit_locked_memory) {
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){atol(value), atol(value)}) == 0);
}

STEP(forbid_queued_signals) {
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
}

// That many GiB, as databases do for a pool that may grow.
STEP(reserve) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    CHECK(mmap(NULL, atol(value) << 30, PROT_NONE, flags, -1, 0) != MAP_FAILED);
}

// Nothing more will fit into the pipe.
STEP(fill_stderr) {
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    while (write(ends[1], "x", 1) == 1) {
    }
    CHECK(fcntl(ends[1], F_SETFL, 0) == 0 && dup2(ends[1], 2) == 2);
}

STEP(drop_privileges) {
    CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

STEP(not_dumpable) {
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}

STEP(change_root) {
    CHECK(chroot(value) == 0 && chdir("/") == 0);
}

STEP(new_network) {
    CHECK(unshare(CLONE_NEWNET) == 0);
}

STEP(hide_proc) {
    CHECK(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    CHECK(mount("none", "/proc", "tmpfs", 0, NULL) == 0);
}

STEP(block_signals) {
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
}

STEP(lock_memory) {
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) == 0);
}

STEP(lock_current_memory) {
    CHECK(mlockall(MCL_CURRENT) == 0);
}

STEP(use_aio) {
    static aio_context_t context;
    if (syscall(SYS_io_setup, 1, &context) != 0) exit(77);
}

STEP(use_io_uring) {
    struct io_uring_params parameters = {0};
    if (syscall(SYS_io_uring_setup, 4, &parameters) < 0) exit(77);
}

static void install_rules(struct sock_filter *rules, unsigned short count) {
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    struct sock_fprog filter = {count, rules};
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
    calls_denied = 1;
}

static void install_filter(unsigned number, unsigned action) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, action),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    install_rules(rules, 4);
}

// From now on files open only for reading, as under man.
STEP(deny_writing) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
                                  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
                                  BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_ACCMODE, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    install_rules(rules, 6);
}

// NUMBER,ERRNO: from now on that system call fails, in every thread.
STEP(deny) {
    unsigned number, error;
    CHECK(sscanf(value, "%u,%u", &number, &error) == 2);
    install_filter(number, SECCOMP_RET_ERRNO | error);
}

// NUMBER: from now on that system call kills, here and in every program that is started.
STEP(forbid) {
    install_filter(atoi(value), SECCOMP_RET_KILL_PROCESS);
}

// ---- Talking to the test ----

STEP(say) {
    CHECK(dprintf(1, "%s\n", value) > 0);
}

STEP(say_pid) {
    CHECK(dprintf(1, "%d\n", getpid()) > 0);
}

STEP(wait_for_eof) {
    char byte;
    CHECK(read(0, &byte, 1) == 0);
}

// ---- Children, which do the remaining steps ----

STEP(fork_and_wait) {
    pid_t child = fork();
    if (child == 0) return;
    wait_status(child);
    scrub();
    exit(0);
}

STEP(fork_and_leave) {
    if (fork() != 0) exit(0);
}

// That many children check what they inherited and make garbage of their own.
STEP(fork_often) {
    for (int i = 0; i < atoi(value); i++) {
        pid_t child = fork();
        if (child == 0) {
            garbage("2");
            verify(NULL);
            _exit(0);
        }
        CHECK(wait_status(child) == 0);
    }
    CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

// FUNCTION: starts this program again that way, with an empty environment, to leak.
STEP(start_bare) {
    char *self = program_invocation_name, *words[] = {self, "leak", NULL}, *nothing[] = {NULL}, line[4096];
    snprintf(line, sizeof line, "%s leak", self);
    CHECK(clearenv() == 0);
    pid_t child = 0;
    if (!strcmp(value, "system")) exit(system(line));
    if (!strcmp(value, "popen")) exit(pclose(popen(line, "r")));
    if (!strcmp(value, "posix_spawn")) posix_spawn(&child, self, NULL, NULL, words, nothing);
    if (!strcmp(value, "posix_spawnp")) posix_spawnp(&child, self, NULL, NULL, words, NULL);
    if (!strcmp(value, "vfork") && (child = vfork()) == 0) _exit(execve(self, words, nothing));
    if (!strcmp(value, "execve")) execve(self, words, NULL);
    if (!strcmp(value, "execv")) execv(self, words);
    if (!strcmp(value, "execvp")) execvp(self, words);
    if (!strcmp(value, "execvpe")) execvpe(self, words, nothing);
    if (!strcmp(value, "execl")) execl(self, self, "leak", NULL);
    if (!strcmp(value, "execlp")) execlp(self, self, "leak", NULL);
    if (!strcmp(value, "execle")) execle(self, self, "leak", NULL, nothing);
    if (!strcmp(value, "execveat")) execveat(AT_FDCWD, self, words, nothing, 0);
    if (!strcmp(value, "fexecve")) fexecve(open(self, O_RDONLY), words, nothing);
    if (!strcmp(value, "syscall")) syscall(SYS_execve, self, words, nothing);
    CHECK(wait_status(child) == 0);
}

STEP(fail_to_exec) {
    CHECK(execl("/nonexistent", "nonexistent", NULL) == -1 && errno == ENOENT);
}

// ---- Endings ----

STEP(call_exit) {
    exit(atoi(value));
}

STEP(call_underscore_exit) {
    _exit(0);
}

STEP(call_capital_exit) {
    _Exit(0);
}

STEP(call_quick_exit) {
    quick_exit(0);
}

STEP(call_exit_group) {
    syscall(SYS_exit_group, 0);
}

STEP(exit_behind_libc) {
    raw_call(SYS_exit_group, 0, 0, 0, 0);
}

static void run_steps(char **steps);

static void *outlive_main(void *main_thread) {
    join((pthread_t)main_thread);
    run_steps(later_steps);
    return NULL;
}

// The remaining steps are done by the last thread.
STEP(leave_main) {
    start(outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}

STEP(raise_signal) {
    raise(atoi(value));
}

static void die_of(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void exit_in_handler(int number) {
    (void)number;
    _exit(0);
}

static void do_nothing(int number) {
    (void)number;
}

STEP(handle_by_raising) {
    CHECK(signal(atoi(value), die_of) == SIG_DFL);
}

STEP(handle_by_exiting) {
    CHECK(signal(atoi(value), exit_in_handler) == SIG_DFL);
}

STEP(handle_once) {
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESETHAND}, old;
    CHECK(sigaction(atoi(value), &action, &old) == 0 && old.sa_handler == SIG_DFL);
}

STEP(write_to_closed_pipe) {
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) == 1);
}

STEP(crash) {
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void run_steps(char **steps) {
    for (later_steps = steps; *later_steps;) {
        char *value = *later_steps++;
        size_t length = strcspn(value, "=");
        const struct step *step = __start_steps;
        while (strncmp(step->name, value, length) != 0 || step->name[length]) CHECK(++step < __stop_steps);
        step->run(value + length + 1);
        scrub();
    }
}

int main(int argc, char **argv) {
    CHECK(argc > 0);
    run_steps(argv + 1);
    return 0;
}
