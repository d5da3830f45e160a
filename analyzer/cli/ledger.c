#include "cli/ledger.h"

#include "cli/program.h"

struct entry {
    pid_t pid;    // in our namespace; 0 for a child that is known only by its pid in another
    pid_t parent; // or 0
    uint64_t incarnation;
    GBytes *running; // the command in which the library runs, or NULL
    GBytes *awaited; // the command in which it should start next, or NULL
    struct recording *result;
    int signal;       // that killed it, or 0
    bool unclaimed;   // it came by exec, and no CHANNEL_SPAWNED has spoken of it
    bool handed_over; // to a nested launcher
    bool outlives;    // the command
};

struct ledger {
    struct symbolizer *symbolizer;
    GPtrArray *entries;
    GHashTable *by_pid;       // the latest entry for each
    GHashTable *by_inner_pid; // of processes in other namespaces: a GQueue of entries, the latest first
};

static void entry_free(void *data) {
    struct entry *entry = data;
    g_bytes_unref(entry->running);
    g_bytes_unref(entry->awaited);
    recording_free(entry->result);
    g_free(entry);
}

struct ledger *ledger_new(struct symbolizer *symbolizer) {
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger =
        (struct ledger){symbolizer, g_ptr_array_new_with_free_func(entry_free), g_hash_table_new(NULL, NULL),
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free)};
    return ledger;
}

static void replace(GBytes **command, GBytes *with) {
    g_bytes_unref(*command);
    *command = with ? g_bytes_ref(with) : NULL;
}

static struct entry *latest(const struct ledger *ledger, pid_t pid) {
    return g_hash_table_lookup(ledger->by_pid, GINT_TO_POINTER(pid));
}

static void set_pid(struct ledger *ledger, struct entry *entry, pid_t pid) {
    entry->pid = pid;
    g_hash_table_insert(ledger->by_pid, GINT_TO_POINTER(pid), entry);
}

static GQueue *namesakes(struct ledger *ledger, pid_t inner_pid) {
    GQueue *queue = g_hash_table_lookup(ledger->by_inner_pid, GINT_TO_POINTER(inner_pid));
    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(ledger->by_inner_pid, GINT_TO_POINTER(inner_pid), queue);
    }
    return queue;
}

// Either pid may be 0.
static struct entry *add_entry(struct ledger *ledger, pid_t pid, pid_t inner_pid) {
    struct entry *entry = g_new0(struct entry, 1);
    g_ptr_array_add(ledger->entries, entry);
    if (pid) set_pid(ledger, entry, pid);
    if (inner_pid) g_queue_push_head(namesakes(ledger, inner_pid), entry);
    return entry;
}

typedef bool entry_test(const struct entry *entry);

static bool is_nameless(const struct entry *entry) {
    return entry->pid == 0 && !entry->signal;
}

static bool is_unclaimed(const struct entry *entry) {
    return entry->unclaimed;
}

static bool is_in_debt(const struct entry *entry) {
    return !entry->handed_over && (entry->awaited || (entry->running && !entry->result));
}

static bool is_anything(const struct entry *entry) {
    return entry;
}

// Namespaces that exist side by side use the same pids, so a few of the latest come into question.
static struct entry *find_inner(struct ledger *ledger, pid_t inner_pid, entry_test *suits) {
    enum { SIDE_BY_SIDE = 256 };
    const GList *link = namesakes(ledger, inner_pid)->head;
    for (int i = 0; link && i < SIDE_BY_SIDE; link = link->next, i++)
        if (suits(link->data)) return link->data;
    return NULL;
}

static bool is_from_another_namespace(const struct message *message) {
    return message->header.self != 0 && message->header.self != message->sender;
}

// The process that the message's `child` speaks of, if it passes the test.
static struct entry *find_child(struct ledger *ledger, const struct message *message, entry_test *suits) {
    if (is_from_another_namespace(message)) return find_inner(ledger, message->header.child, suits);
    struct entry *entry = latest(ledger, message->header.child);
    return entry && suits(entry) ? entry : NULL;
}

static bool is_forked_start(const struct message *message) {
    return message->header.kind == CHANNEL_STARTED && message->header.detail != 0;
}

// Whether the sender is the process that last had its pid.
static bool continues(const struct entry *entry, const struct message *message) {
    if (entry->incarnation && message->incarnation && entry->incarnation != message->incarnation)
        return false;
    bool has_spoken = entry->running || entry->result;
    if (entry->signal || (has_spoken && is_forked_start(message))) return false;
    if (!entry->result || entry->awaited || !process_was_checked(recording_process(entry->result, 0)))
        return true;
    return message->header.kind != CHANNEL_STARTED && message->header.kind != CHANNEL_EXECUTING;
}

static struct entry *entry_of_sender(struct ledger *ledger, const struct message *message) {
    struct entry *entry = latest(ledger, message->sender);
    if (!entry || !continues(entry, message)) {
        pid_t inner_pid = is_from_another_namespace(message) ? message->header.self : 0;
        bool is_new_image = message->header.kind == CHANNEL_STARTED && !is_forked_start(message);
        entry = inner_pid && is_new_image ? find_inner(ledger, inner_pid, is_nameless) : NULL;
        if (entry) {
            set_pid(ledger, entry, message->sender);
        } else {
            entry = add_entry(ledger, message->sender, inner_pid);
            entry->unclaimed = is_new_image;
        }
    } else if (!entry->running && is_from_another_namespace(message)) {
        g_queue_push_head(namesakes(ledger, message->header.self), entry); // announced from our namespace
    }
    if (message->incarnation) entry->incarnation = message->incarnation;
    return entry;
}

static void record_spawn(struct ledger *ledger, const struct message *message) {
    struct entry *entry = find_child(ledger, message, is_unclaimed);
    if (!entry) {
        pid_t child = message->header.child;
        entry =
            is_from_another_namespace(message) ? add_entry(ledger, 0, child) : add_entry(ledger, child, 0);
        replace(&entry->awaited, message->payload);
    }
    entry->unclaimed = false;
    entry->parent = message->sender;
}

static void record_result(struct ledger *ledger, const struct message *message) {
    // A sender that is killed halfway leaves a part of a file, and goes on owing.
    struct recording *result = recording_new();
    if (!recording_add_bytes(result, message->payload, "", NULL)) {
        recording_free(result);
        return;
    }
    const struct channel_message *header = &message->header;
    struct entry *entry = NULL;
    if (header->child == 0 || header->child == (header->self ? header->self : message->sender)) {
        entry = entry_of_sender(ledger, message);
    } else {
        entry = find_child(ledger, message, is_in_debt);
        if (!entry) entry = find_child(ledger, message, is_anything);
        if (!entry) entry = add_entry(ledger, 0, 0);
    }
    recording_free(entry->result);
    entry->result = result;
    replace(&entry->awaited, NULL);
    const struct process *process = recording_process(result, 0);
    if (ledger->symbolizer && process->site_count > 0) symbolizer_hold(ledger->symbolizer, process);
}

static void record_start(struct ledger *ledger, const struct message *message) {
    struct entry *entry = entry_of_sender(ledger, message);
    g_clear_pointer(&entry->result, recording_free); // an earlier image's excuse
    replace(&entry->running, message->payload);
    replace(&entry->awaited, NULL);
}

void ledger_record(struct ledger *ledger, const struct message *message) {
    struct entry *killed = NULL;
    switch (message->header.kind) {
    case CHANNEL_STARTED: record_start(ledger, message); break;
    case CHANNEL_EXECUTING: replace(&entry_of_sender(ledger, message)->awaited, message->payload); break;
    case CHANNEL_EXEC_FAILED: replace(&entry_of_sender(ledger, message)->awaited, NULL); break;
    case CHANNEL_SPAWNED: record_spawn(ledger, message); break;
    case CHANNEL_RESULT: record_result(ledger, message); break;
    case CHANNEL_HANDED_OVER: entry_of_sender(ledger, message)->handed_over = true; break;
    case CHANNEL_CHILD_KILLED:
        killed = find_child(ledger, message, is_in_debt);
        if (killed) killed->signal = message->header.detail;
        if (killed && !killed->parent) killed->parent = message->sender;
        break;
    default: break;
    }
}

bool ledger_has_result(const struct ledger *ledger, pid_t pid) {
    const struct entry *entry = latest(ledger, pid);
    return entry && entry->result && !is_in_debt(entry);
}

void ledger_note_running(struct ledger *ledger, pid_t pid, pid_t parent, GBytes *command) {
    struct entry *entry = latest(ledger, pid);
    if (!entry || entry->signal || !is_in_debt(entry)) {
        entry = add_entry(ledger, pid, 0);
        replace(&entry->running, command);
    }
    if (!entry->parent) entry->parent = parent;
    entry->outlives = true;
}

// `obstacles` remembers what each path's file showed.
static struct leaks_process excuse(const struct entry *entry, GHashTable *obstacles) {
    struct leaks_process header = {.pid = (uint32_t)entry->pid,
                                   .parent_pid = (uint32_t)entry->parent,
                                   .outcome = entry->outlives ? LEAKS_STILL_RUNNING : LEAKS_KILLED,
                                   .detail = entry->signal,
                                   .time_ns = (uint64_t)g_get_real_time() * 1000};
    if (!entry->awaited) return header;
    size_t size = 0;
    const char *command = g_bytes_get_data(entry->awaited, &size);
    char *path = g_strndup(size ? command : "", size);
    guint obstacle = GPOINTER_TO_UINT(g_hash_table_lookup(obstacles, path));
    if (!obstacle) obstacle = program_obstacle(path);
    g_hash_table_insert(obstacles, path, GUINT_TO_POINTER(obstacle));
    if (obstacle != LEAKS_NOT_LOADED || (!entry->signal && !entry->outlives)) header.outcome = obstacle;
    return header;
}

struct recording *ledger_close(struct ledger *ledger) {
    struct recording *recording = recording_new();
    g_autoptr(GHashTable) obstacles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < ledger->entries->len; i++) {
        struct entry *entry = ledger->entries->pdata[i];
        if (is_in_debt(entry))
            recording_add_unchecked(recording, excuse(entry, obstacles),
                                    entry->awaited ? entry->awaited : entry->running);
        else if (entry->result)
            recording_merge(recording, g_steal_pointer(&entry->result));
    }
    g_hash_table_unref(ledger->by_inner_pid);
    g_hash_table_unref(ledger->by_pid);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger);
    return recording;
}
