// Prints what a program can learn about its own process, after it has made garbage in two threads. The
// output must be the same with and without the library.
#include "case.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static volatile sig_atomic_t child_signals;

static void count_child_signal(int number) {
    child_signals += number == SIGCHLD;
}

static void print_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder != NULL);
    for (const struct dirent *entry; (entry = readdir(folder));) printf("descriptor %s\n", entry->d_name);
    closedir(folder);
}

static void print_signals(void) {
    sigset_t blocked, pending;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        int result = sigaction(number, NULL, &action);
        int handler = action.sa_handler == SIG_DFL ? 'd' : action.sa_handler == SIG_IGN ? 'i' : 'h';
        printf("signal %d: %d %c %x %d %d\n", number, result, handler, action.sa_flags,
               sigismember(&blocked, number), sigismember(&pending, number));
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    printf("alternate stack: %d\n", stack.ss_flags);
}

static void *make_garbage(void *unused) {
    errno = EDOM;
    churn(60);
    CHECK(errno == EDOM);
    return unused;
}

int main(void) {
    print_signals();
    signal(SIGCHLD, count_child_signal);
    pthread_t thread = start(make_garbage, NULL);
    make_garbage(NULL);
    join(thread);

    print_signals();
    print_descriptors();
    printf("next descriptor: %d\n", open("/dev/null", O_RDONLY));
    printf("wait: %d, SIGCHLD: %d\n", waitpid(-1, NULL, WNOHANG), child_signals);
    struct rlimit files;
    CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0);
    printf("files: %lu, dumpable: %d\n", files.rlim_cur, prctl(PR_GET_DUMPABLE));
    fflush(stdout);
    return finish();
}
