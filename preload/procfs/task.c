#include "procfs/task.h"

#include "base/text.h"
#include "os/syscall.h"
#include "procfs/proc_file.h"

#include <errno.h>
#include <string.h>

enum { FILE_BYTES = 4096 };
// The kernel's flags of a task.
enum { IO_WORKER = 0x10, FORKED_WITHOUT_EXEC = 0x40, USER_WORKER = 0x4000 };

static long read_file(uint64_t proc_id, const char *name, char *text, size_t size) {
    char path[TASK_PATH_BYTES];
    text_format(path, sizeof path, "/proc/self/task/%lu/%s", proc_id, name);
    return proc_read_start(path, text, size);
}

static bool has_ended(long result) {
    return result == -ENOENT || result == -ESRCH;
}

// The line lists the thread's numbers from the outermost namespace to its own. 0 if it has ended.
static uint64_t tid_of(uint64_t proc_id) {
    char text[FILE_BYTES];
    read_file(proc_id, "status", text, sizeof text);
    const char *cursor = strstr(text, "\nNSpid:");
    uint64_t tid = 0;
    for (cursor = cursor ? cursor + strlen("\nNSpid:") : ""; *cursor == '\t';)
        tid = text_read_number(&cursor, 10);
    return tid;
}

struct listing {
    void (*visit)(uint64_t proc_id, uint64_t tid, void *argument);
    void *argument;
    bool foreign_numbers;
};

static void visit_number(int number, void *argument) {
    const struct listing *listing = argument;
    uint64_t tid = listing->foreign_numbers ? tid_of((uint64_t)number) : (uint64_t)number;
    if (tid) listing->visit((uint64_t)number, tid, listing->argument);
}

static long list_threads(void (*visit)(uint64_t proc_id, uint64_t tid, void *argument), void *argument) {
    // A process in a new pid namespace may still have the old one's /proc.
    char self[TASK_PATH_BYTES];
    proc_read_link("/proc/self", self, sizeof self);
    struct listing listing = {visit, argument, text_field(self, "", 10) != (uint64_t)SYSCALL(getpid)};
    long result = proc_list_numbers("/proc/self/task", false, visit_number, &listing);
    // Without the link no thread could be named, and the list would seem empty.
    return result == 0 && !*self ? -EACCES : result;
}

long task_list(void (*visit)(uint64_t proc_id, uint64_t tid, void *argument), void *argument) {
    long result = list_threads(visit, argument);
    return result < 0 && proc_turn_to_proxy() && list_threads(visit, argument) == 0 ? 0 : result;
}

struct task_call task_read_call(uint64_t proc_id) {
    char text[256];
    struct task_call call = {.number = CALL_UNKNOWN};
    if (read_file(proc_id, "syscall", text, sizeof text) <= 0 || text[0] < '0' || text[0] > '9') return call;
    const char *cursor = text;
    call.number = (long)text_read_number(&cursor, 10);
    for (int i = 0; i < ARGUMENT_REGISTERS; i++) call.arguments[i] = (long)text_read_number(&cursor, 16);
    call.sp = text_read_number(&cursor, 16);
    call.pc = text_read_number(&cursor, 16);
    return call;
}

bool task_read_signals(uint64_t proc_id, struct task_signals *signals) {
    char text[FILE_BYTES];
    long result = read_file(proc_id, "status", text, sizeof text);
    *signals = (struct task_signals){text_field(text, "\nSigPnd:", 16), text_field(text, "\nSigBlk:", 16)};
    return has_ended(result) || strstr(text, "\nSigBlk:");
}

struct status {
    char state;
    uint64_t flags, page_faults;
};

// "pid (name) state parent group session terminal terminal-group flags page-faults ...", where the name may
// hold anything.
static long read_status(const char *path, struct status *status) {
    char text[160];
    long length = proc_read_start(path, text, sizeof text);
    const char *cursor = strrchr(text, ')');
    *status = (struct status){0};
    if (!cursor || strlen(cursor) < sizeof ") R") return length < 0 ? length : -ESRCH;
    status->state = cursor[2];
    cursor += 3;
    for (int field = 0; field < 5 && *cursor; field++) cursor += 1 + strcspn(cursor + 1, " ");
    status->flags = text_read_number(&cursor, 10);
    status->page_faults = text_read_number(&cursor, 10);
    return status->state == 'Z' || status->state == 'X' ? -ESRCH : 0;
}

static long read_thread_status(uint64_t proc_id, struct status *status) {
    char path[TASK_PATH_BYTES];
    text_format(path, sizeof path, "/proc/self/task/%lu/stat", proc_id);
    return read_status(path, status);
}

char task_state(uint64_t proc_id) {
    struct status status;
    read_thread_status(proc_id, &status);
    return status.state;
}

bool task_never_runs_again(uint64_t proc_id) {
    struct status status;
    return has_ended(read_thread_status(proc_id, &status)) || status.flags & (IO_WORKER | USER_WORKER);
}

void task_read_name(int pid, int tid, char *name, size_t size) {
    char path[TASK_PATH_BYTES];
    text_format(path, sizeof path, "/proc/%d/task/%d/comm", pid, tid);
    proc_read_start(path, name, size);
    name[strcspn(name, "\n")] = '\0';
}

struct task_fork task_read_fork(int pid) {
    char path[TASK_PATH_BYTES];
    text_format(path, sizeof path, "/proc/%d/stat", pid);
    struct status status;
    long result = read_status(path, &status);
    // /proc may hide a process that is there.
    bool is_gone = result == -ESRCH || SYSCALL(kill, pid, 0) == -ESRCH;
    // gVisor gives 0 for both, which is true of no process that has run a program.
    bool shows_flags = result == 0 && (status.flags || status.page_faults);
    return (struct task_fork){.is_certain = shows_flags || is_gone,
                              .is_alive = result == 0 && status.flags & FORKED_WITHOUT_EXEC};
}

void task_path_of_descriptor(int pid, int fd, char path[TASK_PATH_BYTES]) {
    text_format(path, TASK_PATH_BYTES, "/proc/%d/fd/%d", pid, fd);
}
