#include "cli/proc_proxy.h"

#include "cli/procfs.h"
#include "cli/requests.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// The groups are "self" or "thread-self", and then a link, a directory or a file.
static const char ALLOWED[] = "^/proc/(self|thread-self)(?:(|/task/\\d+/fd/\\d+)|(/task|/task/\\d+/fd)|"
                              "(/maps|/smaps|/timers|/task/\\d+/(?:stat|status|syscall|fdinfo/\\d+)))\\z";
enum { WHOSE = 1, LINK, DIRECTORY };

// The kernel decides who may read these when they are opened, so one that is open stays readable.
static const char *const GUARDED[] = {"/mem", "/maps", "/smaps"};

// A file is read whole at its first part, so that the parts agree.
struct reader {
    pid_t pid;
    GString *text;
    int held[G_N_ELEMENTS(GUARDED)]; // or -1
};

struct proc_proxy {
    GRegex *allowed;
    GHashTable *readers; // by ticket
};

// `reader` may be NULL. Returns a descriptor, or -1 with errno set.
static int open_file(const struct reader *reader, pid_t task, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d%s", task, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; fd < 0 && errno == EACCES && reader && i < G_N_ELEMENTS(GUARDED); i++)
        if (reader->held[i] >= 0 && strcmp(name, GUARDED[i]) == 0 && lseek(reader->held[i], 0, SEEK_SET) == 0)
            fd = fcntl(reader->held[i], F_DUPFD_CLOEXEC, 0);
    return fd;
}

static bool holds_ticket(const struct reader *reader, pid_t pid, const struct channel_message *question) {
    int fd = open_file(reader, requests_choose_thread(pid, 0), "/mem");
    uint64_t ticket = 0;
    bool was_read =
        fd >= 0 && pread(fd, &ticket, sizeof ticket, (off_t)question->ticket_address) == sizeof ticket;
    if (fd >= 0) close(fd);
    return was_read && ticket == question->ticket;
}

pid_t proc_proxy_find_sender(const struct channel_message *question) {
    if (procfs_descends_from(question->pid, getpid()) && holds_ticket(NULL, question->pid, question))
        return question->pid;
    g_autoptr(GArray) all = procfs_descendants(getpid());
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        struct task_status status;
        if (procfs_status(pid, &status) && task_own_pid(&status) == question->pid &&
            holds_ticket(NULL, pid, question))
            return pid;
    }
    return 0;
}

static void reader_free(void *data) {
    struct reader *reader = data;
    for (size_t i = 0; i < G_N_ELEMENTS(GUARDED); i++)
        if (reader->held[i] >= 0) close(reader->held[i]);
    g_string_free(reader->text, true);
    g_free(reader);
}

struct proc_proxy *proc_proxy_new(void) {
    struct proc_proxy *proxy = g_new(struct proc_proxy, 1);
    *proxy = (struct proc_proxy){.readers = g_hash_table_new_full(NULL, NULL, NULL, reader_free)};
    return proxy;
}

void proc_proxy_free(struct proc_proxy *proxy) {
    if (proxy->allowed) g_regex_unref(proxy->allowed);
    g_hash_table_unref(proxy->readers);
    g_free(proxy);
}

// These return 0 or -errno.

static int read_link(const char *path, GString *text) {
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    if (size > 0) g_string_append_len(text, target, size);
    return size < 0 ? -errno : 0;
}

static int read_directory(const char *path, GString *text) {
    DIR *directory = opendir(path);
    if (!directory) return -errno;
    for (const struct dirent *entry; (errno = 0, entry = readdir(directory));)
        if (g_ascii_isdigit(*entry->d_name)) g_string_append_printf(text, "%s\n", entry->d_name);
    int result = -errno;
    closedir(directory);
    return result;
}

static int read_file(int fd, GString *text) {
    if (fd < 0) return -errno;
    char part[CHANNEL_PAYLOAD_MAX];
    ssize_t size;
    while ((size = read(fd, part, sizeof part)) > 0) g_string_append_len(text, part, size);
    int result = size < 0 ? -errno : 0;
    close(fd);
    return result;
}

static bool has_group(const GMatchInfo *match, int group) {
    int start = -1;
    return g_match_info_fetch_pos(match, group, &start, NULL) && start >= 0;
}

static int read_whole(struct proc_proxy *proxy, struct reader *reader, const char *wanted) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!proxy->allowed) proxy->allowed = g_regex_new(ALLOWED, G_REGEX_RAW, 0, NULL);
    if (!g_regex_match(proxy->allowed, wanted, 0, &match)) return -EACCES;
    int whose_end = 0;
    g_match_info_fetch_pos(match, WHOSE, NULL, &whose_end);
    const char *rest = wanted + whose_end;
    pid_t task =
        g_str_has_prefix(wanted, "/proc/self") ? reader->pid : requests_choose_thread(reader->pid, 0);
    g_string_truncate(reader->text, 0);
    if (!*rest) {
        g_string_printf(reader->text, "%d", task);
        return 0;
    }
    g_autofree char *path = g_strdup_printf("/proc/%d%s", task, rest);
    if (has_group(match, LINK)) return read_link(path, reader->text);
    if (has_group(match, DIRECTORY)) return read_directory(path, reader->text);
    return read_file(open_file(reader, task, rest), reader->text);
}

static struct reader *reader_for(struct proc_proxy *proxy, uint64_t ticket) {
    struct reader *reader = g_hash_table_lookup(proxy->readers, GSIZE_TO_POINTER(ticket));
    if (reader) return reader;
    reader = g_new(struct reader, 1);
    *reader = (struct reader){.text = g_string_new(NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(GUARDED); i++) reader->held[i] = -1;
    g_hash_table_insert(proxy->readers, GSIZE_TO_POINTER(ticket), reader);
    return reader;
}

// The process that was found may have ended, and its pid be another's.
static void identify(struct reader *reader, const struct channel_message *question) {
    if (!reader->pid || !holds_ticket(reader, reader->pid, question))
        reader->pid = proc_proxy_find_sender(question);
}

static int answer_part(struct proc_proxy *proxy, struct reader *reader, const char *wanted, uint64_t offset,
                       size_t room, char *answer) {
    if (offset == 0) {
        int result = reader->pid && wanted ? read_whole(proxy, reader, wanted) : -EACCES;
        if (result < 0) return result;
    }
    if (offset > reader->text->len) return -EIO;
    size_t size = MIN(reader->text->len - offset, MIN(room, CHANNEL_PAYLOAD_MAX));
    memcpy(answer, reader->text->str + offset, size);
    if (size == 0) reader->text = (g_string_free(reader->text, true), g_string_new(NULL));
    return (int)size;
}

int proc_proxy_read(struct proc_proxy *proxy, const struct channel_message *question, GBytes *path,
                    char *answer) {
    struct reader *reader = reader_for(proxy, question->ticket);
    if (question->other == 0) identify(reader, question);
    g_autofree char *wanted = g_strndup(g_bytes_get_data(path, NULL), g_bytes_get_size(path));
    return answer_part(proxy, reader, wanted, question->other, (size_t)MAX(question->detail, 0), answer);
}

int proc_proxy_read_for(struct proc_proxy *proxy, pid_t pid, const struct check_question *question,
                        char *answer) {
    struct reader *reader = reader_for(proxy, 0);
    reader->pid = pid;
    g_autofree char *wanted = g_strndup(question->path, sizeof question->path);
    return answer_part(proxy, reader, wanted, question->offset, question->size, answer);
}

static gboolean has_ended(G_GNUC_UNUSED void *ticket, void *reader, G_GNUC_UNUSED void *unused) {
    return !procfs_is_alive(((const struct reader *)reader)->pid);
}

// A server may confine a process for each client, and the launcher needs descriptors for other things too.
int proc_proxy_hold(struct proc_proxy *proxy, const struct channel_message *question) {
    g_hash_table_foreach_remove(proxy->readers, has_ended, NULL);
    if (g_hash_table_size(proxy->readers) >= (gulong)sysconf(_SC_OPEN_MAX) / (2 * G_N_ELEMENTS(GUARDED)))
        return -EMFILE;
    struct reader *reader = reader_for(proxy, question->ticket);
    identify(reader, question);
    if (!reader->pid) return -EACCES;
    pid_t task = requests_choose_thread(reader->pid, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(GUARDED); i++)
        if (reader->held[i] < 0) reader->held[i] = open_file(NULL, task, GUARDED[i]);
    return 0;
}
