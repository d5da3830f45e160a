#include "cli/ledger.h"

#include "cli/program.h"

#include <sys/wait.h>

enum {
    NAMESAKES_MAX = 256, // of those with one pid, only the latest can be alive, in namespaces side by side
    LIKENESS_BYTES = 256,
};

struct entry {
    guint index;
    pid_t pid, parent_pid;      // or 0
    const struct entry *parent; // NULL if that is the launcher, or not known
    GBytes *running;            // the command in which the library runs, or NULL
    GBytes *awaited;            // the command in which it should start next, or NULL
    GBytes *unclaimed;          // the command in which it turned up, until that proves to be an expected one
    GByteArray *parts;          // of a result that is on its way
    struct recording *result;
    uint32_t declined; // enum leaks_outcome, or 0
    int status;        // from wait
    bool is_reaped;
    bool is_handed_over; // to a nested launcher
    bool outlives;       // the command
};

struct ledger {
    struct symbolizer *symbolizer;
    GPtrArray *entries;
    GHashTable *by_ticket;
    GHashTable *by_pid;    // a GQueue of entries, the latest first
    GHashTable *obstacles; // what each program's file showed
    uint32_t unreadable;   // results
};

static void entry_free(void *data) {
    struct entry *entry = data;
    g_bytes_unref(entry->running);
    g_bytes_unref(entry->awaited);
    g_bytes_unref(entry->unclaimed);
    if (entry->parts) g_byte_array_unref(entry->parts);
    recording_free(entry->result);
    g_free(entry);
}

struct ledger *ledger_new(struct symbolizer *symbolizer) {
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){symbolizer,
                              g_ptr_array_new_with_free_func(entry_free),
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              0};
    return ledger;
}

static void replace(GBytes **command, GBytes *with) {
    g_bytes_unref(*command);
    *command = with ? g_bytes_ref(with) : NULL;
}

// ---- Finding a process ----

static void set_pid(struct ledger *ledger, struct entry *entry, pid_t pid) {
    void *key = GINT_TO_POINTER(pid);
    if (pid <= 0) return;
    entry->pid = pid;
    if (!g_hash_table_contains(ledger->by_pid, key)) g_hash_table_insert(ledger->by_pid, key, g_queue_new());
    g_queue_push_head(g_hash_table_lookup(ledger->by_pid, key), entry);
}

static struct entry *add_entry(struct ledger *ledger, pid_t pid, const struct entry *parent) {
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){
        .index = ledger->entries->len, .parent = parent, .parent_pid = parent ? parent->pid : 0};
    g_ptr_array_add(ledger->entries, entry);
    set_pid(ledger, entry, pid);
    return entry;
}

static struct entry *holder_of(const struct ledger *ledger, uint64_t ticket) {
    return g_hash_table_lookup(ledger->by_ticket, GSIZE_TO_POINTER(ticket));
}

typedef bool entry_test(const struct entry *entry, const void *clue);

static struct entry *find(const struct ledger *ledger, pid_t pid, entry_test *suits, const void *clue) {
    const GQueue *namesakes = g_hash_table_lookup(ledger->by_pid, GINT_TO_POINTER(pid));
    const GList *link = namesakes ? namesakes->head : NULL;
    for (int i = 0; link && i < NAMESAKES_MAX; link = link->next, i++)
        if (suits(link->data, clue)) return link->data;
    return NULL;
}

static bool is_alive(const struct entry *entry, G_GNUC_UNUSED const void *unused) {
    return !entry->is_reaped && (entry->running || entry->awaited);
}

static bool is_child_of(const struct entry *entry, const void *parent) {
    return is_alive(entry, NULL) && entry->parent == parent;
}

static bool is_unclaimed_since(const struct entry *entry, const void *expected) {
    return entry->unclaimed && entry->index > ((const struct entry *)expected)->index;
}

// A script or a shell changes the first arguments, and a long list is cut.
static char *likeness_of(GBytes *command) {
    size_t size = 0;
    const char *words = g_bytes_get_data(command, &size);
    const char *before_last = size ? memrchr(words, '\0', size - 1) : NULL;
    return before_last
               ? g_strndup(before_last + 1, MIN(LIKENESS_BYTES, (size_t)(words + size - before_last - 1)))
               : g_strdup("");
}

// With a likeness, or NULL for any command.
static bool awaits(const struct entry *entry, const void *likeness) {
    if (entry->is_reaped || !entry->awaited) return false;
    g_autofree char *own = likeness ? likeness_of(entry->awaited) : NULL;
    return !likeness || strcmp(own, likeness) == 0;
}

static bool is_in_debt(const struct entry *entry) {
    return !entry->is_handed_over && (entry->awaited || (entry->running && !entry->result));
}

// ---- Messages ----

// Only an awaited start continues an entry. Any other may be of a namesake, whose result is owed as well.
static struct entry *record_start(struct ledger *ledger, const struct channel_message *message,
                                  GBytes *command) {
    g_autofree char *likeness = likeness_of(command);
    struct entry *entry = find(ledger, message->pid, awaits, likeness);
    if (!entry) entry = find(ledger, message->pid, awaits, NULL);
    if (!entry) {
        entry = add_entry(ledger, message->pid, NULL);
        entry->parent_pid = message->detail;
        replace(&entry->unclaimed, command);
    }
    g_clear_pointer(&entry->result, recording_free); // an earlier program's excuse
    entry->declined = 0;
    replace(&entry->awaited, NULL);
    replace(&entry->running, command);
    return entry;
}

static struct entry *record_newcomer(struct ledger *ledger, const struct channel_message *message,
                                     GBytes *command) {
    if (message->kind == CHANNEL_STARTED) return record_start(ledger, message, command);
    struct entry *entry = add_entry(ledger, message->pid, holder_of(ledger, message->other));
    replace(message->kind == CHANNEL_FORKED ? &entry->running : &entry->awaited, command);
    return entry;
}

static void claim(struct entry *expected, struct entry *child) {
    replace(&expected->awaited, NULL);
    replace(&child->unclaimed, NULL);
    child->parent = expected->parent;
    if (!expected->is_reaped) return;
    child->is_reaped = true;
    child->status = expected->status;
}

static void record_spawn(struct ledger *ledger, struct entry *expected, pid_t pid) {
    struct entry *child = find(ledger, pid, is_unclaimed_since, expected);
    if (child)
        claim(expected, child);
    else
        set_pid(ledger, expected, pid);
}

static bool expected_a_kill(const struct entry *entry) {
    const struct leaks_process *header = entry->result ? &recording_process(entry->result, 0)->header : NULL;
    return header && header->outcome == LEAKS_SIGNALLED && header->detail == SIGKILL;
}

// The reaper is the parent, unless the child was an orphan.
static void record_end(struct ledger *ledger, struct entry *sender, const struct channel_message *message) {
    pid_t pid = message->detail;
    struct entry *entry = pid ? find(ledger, pid, is_child_of, sender) : sender;
    if (!entry) entry = find(ledger, pid, is_alive, NULL);
    bool is_anothers =
        entry && pid && sender && entry->parent && entry->parent != sender && is_in_debt(entry->parent);
    if (!entry || is_anothers) return;
    entry->is_reaped = true;
    entry->status = (int)message->other;
    // It survived, so that check was not its last.
    if (expected_a_kill(entry) && WTERMSIG(entry->status) != SIGKILL)
        g_clear_pointer(&entry->result, recording_free);
}

// A sender that is killed halfway leaves a part of a file, and goes on owing.
static void record_part(struct ledger *ledger, struct entry *entry, const struct channel_message *message,
                        GBytes *part) {
    if (!entry->parts) entry->parts = g_byte_array_new();
    if (message->other == 0) g_byte_array_set_size(entry->parts, 0);
    g_byte_array_append(entry->parts, g_bytes_get_data(part, NULL), (guint)g_bytes_get_size(part));
    if (message->kind == CHANNEL_PART) return;
    g_autoptr(GBytes) file = g_byte_array_free_to_bytes(g_steal_pointer(&entry->parts));
    struct recording *result = recording_new();
    if (!recording_add_bytes(result, file, "", NULL) || result->processes->len != 1) {
        recording_free(result);
        ledger->unreadable++;
        return;
    }
    const struct process *process = recording_process(result, 0);
    if (ledger->symbolizer && process->site_count > 0) symbolizer_hold(ledger->symbolizer, process);
    if (process->header.outcome == LEAKS_REPLACED) entry = add_entry(ledger, 0, NULL);
    recording_free(entry->result);
    entry->result = result;
    replace(&entry->awaited, NULL);
}

void ledger_record(struct ledger *ledger, const struct channel_message *message, GBytes *payload) {
    enum channel_kind kind = message->kind;
    struct entry *entry = holder_of(ledger, message->ticket);
    if (kind == CHANNEL_STARTED || kind == CHANNEL_FORKED || kind == CHANNEL_EXPECTED) {
        entry = record_newcomer(ledger, message, payload);
        if (message->ticket) g_hash_table_insert(ledger->by_ticket, GSIZE_TO_POINTER(message->ticket), entry);
    }
    if (kind == CHANNEL_REAPED) record_end(ledger, entry, message);
    if (!entry) return; // its first message was lost, and was counted
    switch (kind) {
    case CHANNEL_EXECUTING: replace(&entry->awaited, payload); break;
    case CHANNEL_HANDED_OVER: entry->is_handed_over = true; break;
    case CHANNEL_EXEC_FAILED:
        replace(&entry->awaited, NULL);
        entry->is_handed_over = false;
        break;
    case CHANNEL_SPAWNED: record_spawn(ledger, entry, message->pid); break;
    case CHANNEL_PART:
    case CHANNEL_RESULT: record_part(ledger, entry, message, payload); break;
    case CHANNEL_DECLINED: entry->declined = MAX((uint32_t)message->detail, LEAKS_KILLED); break;
    default: break;
    }
}

// ---- Questions ----

static enum leaks_outcome obstacle_of(struct ledger *ledger, GBytes *command) {
    size_t size = 0;
    const char *words = g_bytes_get_data(command, &size);
    char *path = g_strndup(size ? words : "", size);
    guint obstacle = GPOINTER_TO_UINT(g_hash_table_lookup(ledger->obstacles, path));
    if (!obstacle) obstacle = program_obstacle(path);
    g_hash_table_insert(ledger->obstacles, path, GUINT_TO_POINTER(obstacle));
    return obstacle;
}

bool ledger_has_result(const struct ledger *ledger, pid_t pid) {
    const struct entry *entry = find(ledger, pid, is_alive, NULL);
    return entry && (entry->result || entry->declined) && !entry->awaited;
}

bool ledger_expects_result(struct ledger *ledger, pid_t pid) {
    const struct entry *entry = find(ledger, pid, is_alive, NULL);
    return entry && is_in_debt(entry) &&
           (!entry->awaited || obstacle_of(ledger, entry->awaited) == LEAKS_NOT_LOADED);
}

void ledger_note_running(struct ledger *ledger, pid_t pid, pid_t parent, GBytes *command) {
    struct entry *entry = find(ledger, pid, is_alive, NULL);
    if (!entry || !is_in_debt(entry)) {
        entry = add_entry(ledger, pid, NULL);
        replace(&entry->running, command);
    }
    if (!entry->parent_pid) entry->parent_pid = parent;
    entry->outlives = true;
}

// ---- Closing ----

// system and popen do not tell the child's pid, and a child in a new namespace has another than its parent
// was told. Those are known by their commands.
static void claim_by_command(struct ledger *ledger) {
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < ledger->entries->len; i++) {
        struct entry *entry = ledger->entries->pdata[i];
        bool is_expected = entry->awaited && !entry->running;
        if (!is_expected && !entry->unclaimed) continue;
        g_autofree char *likeness = likeness_of(is_expected ? entry->awaited : entry->unclaimed);
        GQueue *alike = g_hash_table_lookup(waiting, likeness);
        if (is_expected && !alike)
            g_hash_table_insert(waiting, g_steal_pointer(&likeness), alike = g_queue_new());
        if (is_expected) g_queue_push_head(alike, entry);
        GList *link = is_expected || !alike ? NULL : alike->head;
        for (int tries = 0; link && tries < NAMESAKES_MAX; link = link->next, tries++) {
            if (((const struct entry *)link->data)->pid && entry->parent_pid) continue;
            claim(link->data, entry);
            g_queue_delete_link(alike, link);
            break;
        }
    }
}

static struct leaks_process excuse(struct ledger *ledger, const struct entry *entry) {
    struct leaks_process header = {.pid = (uint32_t)entry->pid,
                                   .parent_pid = (uint32_t)entry->parent_pid,
                                   .outcome = LEAKS_KILLED,
                                   .time_ns = (uint64_t)g_get_real_time() * 1000};
    bool was_killed = entry->is_reaped && WIFSIGNALED(entry->status);
    enum leaks_outcome known = entry->awaited ? obstacle_of(ledger, entry->awaited) : entry->declined;
    if (known && (known != LEAKS_NOT_LOADED || (!was_killed && !entry->outlives))) {
        header.outcome = known;
    } else if (entry->is_reaped) {
        header.outcome = was_killed ? LEAKS_KILLED : LEAKS_RAW_EXIT;
        header.detail = was_killed ? WTERMSIG(entry->status) : WEXITSTATUS(entry->status);
    } else if (entry->outlives) {
        header.outcome = LEAKS_STILL_RUNNING;
    }
    return header;
}

struct recording *ledger_close(struct ledger *ledger, uint32_t lost_messages) {
    struct recording *recording = recording_new();
    claim_by_command(ledger);
    for (guint i = 0; i < ledger->entries->len; i++) {
        struct entry *entry = ledger->entries->pdata[i];
        if (is_in_debt(entry))
            recording_add_unchecked(recording, excuse(ledger, entry),
                                    entry->awaited ? entry->awaited : entry->running);
        else if (entry->result)
            recording_merge(recording, g_steal_pointer(&entry->result));
    }
    lost_messages += ledger->unreadable;
    g_autoptr(GBytes) nameless = g_bytes_new(NULL, 0);
    if (lost_messages)
        recording_add_unchecked(
            recording, (struct leaks_process){.outcome = LEAKS_UNHEARD, .detail = (int32_t)lost_messages},
            nameless);
    g_hash_table_unref(ledger->obstacles);
    g_hash_table_unref(ledger->by_pid);
    g_hash_table_unref(ledger->by_ticket);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger);
    return recording;
}
