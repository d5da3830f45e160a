#include "procfs/self.h"

#include "base/text.h"
#include "os/paths.h"
#include "os/syscall.h"
#include "procfs/proc_file.h"

#include <fcntl.h>
#include <string.h>

enum { PATH_BYTES = 64 };
// /proc/self has no link once the first thread has ended.
static const char EXECUTABLE[] = "/proc/thread-self/exe";

static bool read_link(const char *link, char path[PATH_MAX]) {
    static const char deleted[] = " (deleted)";
    long length = path_read_link(link, path, PATH_MAX - 1);
    if (length <= 0) return false;
    path[length] = '\0';
    long kept = length - (long)strlen(deleted);
    if (kept > 0 && strcmp(path + kept, deleted) == 0) path[kept] = '\0';
    return true;
}

bool self_executable_path(char path[PATH_MAX]) {
    return read_link(EXECUTABLE, path);
}

long self_read_executable_link(char path[PATH_MAX]) {
    return path_read_link(EXECUTABLE, path, PATH_MAX - 1);
}

long self_open_executable(void) {
    return SYSCALL(openat, AT_FDCWD, EXECUTABLE, O_RDONLY | O_CLOEXEC);
}

// Without leading zeros, as /proc wants it.
static const char *in_hex(char text[static 24], uintptr_t value) {
    text_format(text, 24, "%lx", value);
    while (*text == '0') text++;
    return text;
}

bool self_mapped_path(struct range mapping, char path[PATH_MAX]) {
    char start[24], end[24], link[PATH_BYTES];
    text_format(link, sizeof link, "/proc/self/map_files/%s-%s", in_hex(start, mapping.start),
                in_hex(end, mapping.end));
    return read_link(link, path);
}

bool self_children_share_namespace(void) {
    char ours[32] = "";
    char theirs[32] = "";
    path_read_link("/proc/thread-self/ns/pid", ours, sizeof ours - 1);
    path_read_link("/proc/thread-self/ns/pid_for_children", theirs, sizeof theirs - 1);
    return strcmp(ours, theirs) == 0;
}

bool self_may_have_pinned_memory(void) {
    char status[4096];
    return proc_read_start("/proc/thread-self/status", status, sizeof status) <= 0 ||
           text_field(status, "\nVmPin:", 10);
}

void self_volunteer_for_oom_killer(void) {
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    SYSCALL(write, fd, "1000", 4);
    SYSCALL(close, fd);
}

void self_read_cgroups(char *text, size_t size) {
    proc_read_start("/proc/self/cgroup", text, size);
}

long self_read_timers(byte_vector *text) {
    return proc_read("/proc/self/timers", text);
}

long self_list_descriptors(uint64_t proc_id, bool is_own_table, void (*visit)(int fd, void *argument),
                           void *argument) {
    char path[PATH_BYTES];
    text_format(path, sizeof path, "/proc/self/task/%lu/fd", proc_id);
    return proc_list_numbers(path, is_own_table, visit, argument);
}

long self_list_own_descriptors(void (*visit)(int fd, void *argument), void *argument) {
    return proc_list_numbers("/proc/thread-self/fd", true, visit, argument);
}

void self_descriptor_target(uint64_t proc_id, int fd, char *target, size_t size) {
    char path[PATH_BYTES];
    text_format(path, sizeof path, "/proc/self/task/%lu/fd/%d", proc_id, fd);
    proc_read_link(path, target, size);
}

long self_read_descriptor_info(uint64_t proc_id, int fd, byte_vector *text) {
    char path[PATH_BYTES];
    if (proc_id)
        text_format(path, sizeof path, "/proc/self/task/%lu/fdinfo/%d", proc_id, fd);
    else
        text_format(path, sizeof path, "/proc/thread-self/fdinfo/%d", fd);
    return proc_read(path, text);
}

void self_path_through_descriptor(int fd, const char *name, char path[PATH_MAX]) {
    text_format(path, PATH_MAX, "/proc/self/fd/%d%s%s", fd, *name ? "/" : "", name);
}
