#include "cli/child.h"

#include "analysis/result.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128 };

// All but faults, and job control, which must stop and continue us along with the command.
static sigset_t attended_signals(void) {
    static const int unattended[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGTRAP,
                                     SIGSYS,  SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(unattended); i++) sigdelset(&signals, unattended[i]);
    return signals;
}

static _Noreturn void become_command(const struct child *child, const struct sigaction *on_child,
                                     char **arguments, char **environment, int failure_fd) {

    sigaction(SIGCHLD, on_child, NULL);
    sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
    execvpe(arguments[0], arguments, environment);
    int number = errno;
    _exit(write(failure_fd, &number, sizeof number) < 0 ? STATUS_OWN_ERROR : STATUS_NOT_FOUND);
}

// For what the command must not inherit.
static void settle_in(void) {
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    // Whoever writes to the command's input should notice when the command closes it.
    int nothing = fcntl(STDIN_FILENO, F_GETFD) == 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing < 0) return;
    dup2(nothing, STDIN_FILENO);
    close(nothing);
}

int child_start(struct child *child, char **arguments, char **environment, GError **error) {
    *child = (struct child){.pid = -1};
    sigset_t attended = attended_signals();
    sigprocmask(SIG_BLOCK, &attended, &child->inherited_mask);
    struct sigaction on_child; // if it is ignored, the kernel throws statuses away
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int failure[2] = {-1, -1};
    child->signals = signalfd(-1, &attended, SFD_CLOEXEC | SFD_NONBLOCK);
    bool has_pipe = child->signals >= 0 && pipe2(failure, O_CLOEXEC) == 0;
    if (has_pipe) child->pid = fork();
    if (child->pid == 0) become_command(child, &on_child, arguments, environment, failure[1]);
    if (child->pid < 0) failure_from_errno(error, "cannot start a process");
    if (!has_pipe) return STATUS_OWN_ERROR;

    close(failure[1]);
    int number = 0;
    bool has_failed = read(failure[0], &number, sizeof number) > 0;
    close(failure[0]);
    if (child->pid < 0) return STATUS_OWN_ERROR;
    if (has_failed) {
        waitpid(child->pid, NULL, 0);
        errno = number;
        failure_from_errno(error, "cannot run %s", arguments[0]);
        return number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    }
    settle_in();
    return 0;
}

static bool is_news_to_the_command(const struct child *child, const struct signalfd_siginfo *signal) {
    // What a terminal sends goes to the whole process group, but for a hang-up, which goes to the leader.
    bool is_from_terminal =
        signal->ssi_code == SI_KERNEL &&
        (signal->ssi_signo == SIGINT || signal->ssi_signo == SIGQUIT || signal->ssi_signo == SIGWINCH ||
         (signal->ssi_signo == SIGHUP && getsid(0) != getpid()));
    if (is_from_terminal) return getpgid(child->pid) != getpgrp();
    return signal->ssi_signo != SIGCHLD && (pid_t)signal->ssi_pid != child->pid;
}

void child_attend(struct child *child, death_handler *on_death, void *context) {
    bool has_deaths = false;
    struct signalfd_siginfo signal;
    while (read(child->signals, &signal, sizeof signal) > 0) {
        has_deaths |= signal.ssi_signo == SIGCHLD;
        if (child->has_ended)
            child->interrupted |= signal.ssi_signo == SIGINT || signal.ssi_signo == SIGTERM;
        else if (is_news_to_the_command(child, &signal))
            kill(child->pid, (int)signal.ssi_signo);
    }
    if (!has_deaths) return;
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        on_death(pid, status, context);
        if (pid != child->pid || child->has_ended) continue;
        child->has_ended = true;
        child->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
    }
    child->has_survivors = pid == 0;
}

void child_release(struct child *child) {
    if (child->signals >= 0) close(child->signals);
    // A reader of our output that has gone must not cost the caller the status.
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
}
