#include "cli/procfs.h"

// The text after the field's name, or "".
static const char *field_of(const char *status, const char *name) {
    g_autofree char *label = g_strconcat("\n", name, ":\t", NULL);
    const char *found = strstr(status, label);
    return found ? found + strlen(label) : "";
}

static uint64_t number_of(const char *status, const char *name, guint base) {
    return g_ascii_strtoull(field_of(status, name), NULL, base);
}

// A kernel without pid namespaces has no such field.
static size_t read_numbers(const char *field, pid_t numbers[PID_NAMESPACES_MAX]) {
    size_t count = 0;
    for (char *end = NULL; count < PID_NAMESPACES_MAX && g_ascii_isdigit(*field);
         field = end + (*end == '\t'))
        numbers[count++] = (pid_t)g_ascii_strtoull(field, &end, 10);
    return MAX(count, 1);
}

bool procfs_status(pid_t task, struct task_status *status) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", task);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) return false;
    char *after_real_uid = NULL;
    *status =
        (struct task_status){.state = *field_of(text, "State"),
                             .process = (pid_t)number_of(text, "Tgid", 10),
                             .parent = (pid_t)number_of(text, "PPid", 10),
                             .threads = (uint32_t)number_of(text, "Threads", 10),
                             .real_uid = (uid_t)g_ascii_strtoull(field_of(text, "Uid"), &after_real_uid, 10),
                             .blocked = number_of(text, "SigBlk", 16),
                             .caught = number_of(text, "SigCgt", 16),
                             .shows_signals = *field_of(text, "SigCgt")};
    status->effective_uid = (uid_t)g_ascii_strtoull(after_real_uid, NULL, 10);
    status->pids[0] = status->process;
    status->depth = read_numbers(field_of(text, "NStgid"), status->pids);
    read_numbers(field_of(text, "NSpgid"), status->groups);
    return true;
}

bool procfs_is_alive(pid_t pid) {
    struct task_status status;
    return procfs_status(pid, &status) && task_is_living(&status);
}

bool procfs_descends_from(pid_t pid, pid_t ancestor) {
    struct task_status status = {.parent = pid};
    while (procfs_status(status.parent, &status))
        if (status.parent == ancestor) return true;
    return false;
}

bool procfs_is_plain_fork(pid_t pid) {
    enum { FLAGS_FIELD = 7, FORKED_WITHOUT_EXEC = 0x40 }; // fields count from the end of the name
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    const char *after_name = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", -1);
    return g_strv_length(fields) > FLAGS_FIELD &&
           g_ascii_strtoull(fields[FLAGS_FIELD], NULL, 10) & FORKED_WITHOUT_EXEC;
}

// "NUMBER ARGUMENT... SP PC", or fewer words if the thread is not asleep in a call.
struct check_hint procfs_call_hint(pid_t thread) {
    enum { SP_FIELD = 7, PC_FIELD, FIELD_COUNT };
    g_autofree char *path = g_strdup_printf("/proc/%d/syscall", thread);
    g_autofree char *text = NULL;
    g_auto(GStrv) fields = g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", " ", -1);
    if (g_strv_length(fields) != FIELD_COUNT) return (struct check_hint){0};
    long numbers[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) numbers[i] = (long)g_ascii_strtoull(fields[i], NULL, 0);
    return check_hint_make((uint64_t)numbers[PC_FIELD], (uint64_t)numbers[SP_FIELD], numbers[0], numbers + 1);
}

static GArray *numbers_in(const char *folder) {
    GArray *numbers = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        pid_t number = (pid_t)g_ascii_strtoull(name, NULL, 10);
        if (number > 0) g_array_append_val(numbers, number);
    }
    return numbers;
}

GArray *procfs_threads(pid_t pid) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    return numbers_in(folder);
}

GArray *procfs_descendants(pid_t ancestor) {
    g_autoptr(GArray) all = numbers_in("/proc");
    g_autoptr(GHashTable) children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        struct task_status status;
        if (!procfs_status(pid, &status) || !task_is_living(&status)) continue;
        GArray *siblings = g_hash_table_lookup(children, GINT_TO_POINTER(status.parent));
        if (!siblings) {
            siblings = g_array_new(false, false, sizeof pid);
            g_hash_table_insert(children, GINT_TO_POINTER(status.parent), siblings);
        }
        g_array_append_val(siblings, pid);
    }
    GArray *found = g_array_new(false, false, sizeof ancestor);
    g_array_append_val(found, ancestor);
    for (guint i = 0; i < found->len; i++) {
        gpointer parent = GINT_TO_POINTER(g_array_index(found, pid_t, i));
        const GArray *more = g_hash_table_lookup(children, parent);
        if (more) g_array_append_vals(found, more->data, more->len);
        g_hash_table_remove(children, parent);
    }
    return g_array_remove_index(found, 0);
}

GBytes *procfs_command(pid_t pid) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *list = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *executable = g_file_read_link(link, NULL);
    g_autofree char *arguments = NULL;
    gsize size = 0;
    g_file_get_contents(list, &arguments, &size, NULL);
    while (size > 0 && arguments[size - 1] == '\0') size--; // a server that sets its title leaves padding

    GString *command = g_string_new(size > 0 ? arguments : "?");
    if (executable) g_string_assign(command, executable);
    g_string_append_c(command, '\0');
    if (size > 0) g_string_append_len(command, arguments, (gssize)size + 1);
    return g_string_free_to_bytes(command);
}
