#include "read/baseline_file.h"

#include "read/interned.h"
#include "read/lines.h"
#include "read/outcome.h"

#include <inttypes.h>
#include <string.h>

#define HEADING "leaksweep baseline"
#define UNCHECKED "unchecked"
#define UNKNOWN_FILE "-"
// Other punctuation, white space and bytes that are not UTF-8 are written as %XX.
#define PLAIN_IN_FUNCTIONS "!$&'()*+,/:;<=>?@[]^{|}"
#define PLAIN_IN_FILES "+@="

struct call_chain call_chain_copy(const struct call_chain *chain) {
    struct call_chain copy = *chain;
    copy.names = g_new(const char *, chain->length);
    for (unsigned i = 0; i < chain->length; i++) copy.names[i] = chain->names[i];
    return copy;
}

static void entry_free(void *data) {
    struct baseline_entry *entry = data;
    g_free((void *)entry->chain.names);
    g_free(entry->comment);
    g_free(entry->note);
    g_free(entry);
}

static void unchecked_free(void *data) {
    struct baseline_unchecked *entry = data;
    g_free(entry->comment);
    g_free(entry->note);
    g_free(entry);
}

static int compare_unchecked(const void *left, const void *right) {
    const struct baseline_unchecked *a = left;
    const struct baseline_unchecked *b = right;
    int order = strcmp(a->program, b->program);
    return order ? order : (int)a->reason - (int)b->reason;
}

static guint unchecked_hash(const void *entry) {
    return g_direct_hash(((const struct baseline_unchecked *)entry)->program);
}

static gboolean unchecked_equal(const void *a, const void *b) {
    return compare_unchecked(a, b) == 0;
}

struct baseline_file *baseline_file_new(void) {
    struct baseline_file *file = g_new(struct baseline_file, 1);
    file->entries = g_ptr_array_new_with_free_func(entry_free);
    file->unchecked = g_hash_table_new_full(unchecked_hash, unchecked_equal, unchecked_free, NULL);
    file->preamble = g_string_new(NULL);
    return file;
}

void baseline_file_free(struct baseline_file *file) {
    if (!file) return;
    g_ptr_array_unref(file->entries);
    g_hash_table_unref(file->unchecked);
    g_string_free(file->preamble, true);
    g_free(file);
}

void baseline_file_add(struct baseline_file *file, const struct baseline_entry *entry) {
    struct baseline_entry *copy = g_new(struct baseline_entry, 1);
    *copy = *entry;
    copy->chain = call_chain_copy(&entry->chain);
    copy->comment = g_strdup(entry->comment);
    copy->note = g_strdup(entry->note);
    g_ptr_array_add(file->entries, copy);
}

void baseline_file_add_unchecked(struct baseline_file *file, const struct baseline_unchecked *entry) {
    if (g_hash_table_contains(file->unchecked, entry)) return;
    struct baseline_unchecked *copy = g_new(struct baseline_unchecked, 1);
    *copy = (struct baseline_unchecked){entry->program, entry->reason, g_strdup(entry->comment),
                                        g_strdup(entry->note)};
    g_hash_table_add(file->unchecked, copy);
}

static int compare_leaks(const struct baseline_entry *a, const struct baseline_entry *b) {
    int order = strcmp(a->id, b->id);
    for (unsigned i = 0; order == 0 && i < MIN(a->chain.length, b->chain.length); i++)
        order = strcmp(a->chain.names[i], b->chain.names[i]);
    if (order == 0) order = (int)a->chain.length - (int)b->chain.length;
    return order ? order : b->any_caller - a->any_caller;
}

static int compare_entries(const void *left, const void *right) {
    const struct baseline_entry *a = *(struct baseline_entry *const *)left;
    const struct baseline_entry *b = *(struct baseline_entry *const *)right;
    int order = compare_leaks(a, b);
    return order ? order : (a->amount.bytes < b->amount.bytes) - (a->amount.bytes > b->amount.bytes);
}

// ---- Reading ----

// The words of one entry. `word` is the one in hand, and is empty at the end of the line.
struct words {
    char *word;
    char *rest;
};

static void advance(struct words *words) {
    words->word = words->rest + strspn(words->rest, " \t");
    words->rest = words->word + strcspn(words->word, " \t");
    if (*words->rest) *words->rest++ = '\0';
}

static bool take_keyword(struct words *words, const char *keyword) {
    if (g_ascii_strcasecmp(words->word, keyword) != 0) return false;
    advance(words);
    return true;
}

// A name, followed by `suffix`.
static bool take_name(struct words *words, const char *suffix, const char **name) {
    if (!g_str_has_suffix(words->word, suffix)) return false;
    const char *end = words->word + strlen(words->word) - strlen(suffix);
    g_autofree char *plain = g_uri_unescape_segment(words->word, end, NULL);
    if (!plain || !*plain) return false;
    *name = interned(plain);
    advance(words);
    return true;
}

static bool take_number(struct words *words, const char *prefix, uint64_t *number) {
    if (!g_str_has_prefix(words->word, prefix) ||
        !g_ascii_string_to_unsigned(words->word + strlen(prefix), 10, 0, G_MAXUINT64, number, NULL))
        return false;
    advance(words);
    return true;
}

static bool take_id(struct words *words, char *id) {
    if (strlen(words->word) != BASELINE_ID_LENGTH) return false;
    for (size_t i = 0; i < BASELINE_ID_LENGTH; i++) {
        if (!g_ascii_isxdigit(words->word[i])) return false;
        id[i] = g_ascii_tolower(words->word[i]);
    }
    advance(words);
    return true;
}

// Returns what is wrong, or NULL.
static const char *take_chain(struct words *words, struct baseline_entry *entry) {
    struct call_chain *chain = &entry->chain;
    if (!take_name(words, "", &entry->allocator)) return "expected an allocator after the id";
    while (!entry->any_caller) {
        bool gap = take_keyword(words, "<?");
        if (!gap && !take_keyword(words, "<")) break;
        entry->any_caller = take_keyword(words, "...");
        if (entry->any_caller) break;
        if (chain->length == CALL_CHAIN_MAX) return "an entry has at most 32 functions";
        if (!take_name(words, "", &chain->names[chain->length])) return "expected a function after '<'";
        chain->gaps |= (uint32_t)gap << chain->length++;
    }
    return chain->length ? NULL : "expected '< FUNCTION' after the allocator";
}

static const char *take_entry(struct words *words, struct baseline_entry *entry) {
    if (strspn(words->word, "<=>|") >= strlen("<<<<<<<")) return "a merge conflict is unresolved";
    if (!take_id(words, entry->id)) return "expected a leak's id of eight hex digits";
    const char *fault = take_chain(words, entry);
    if (fault) return fault;
    if (!take_number(words, "(", &entry->amount.bytes) || !take_keyword(words, "B") ||
        !take_keyword(words, "in") || !take_number(words, "", &entry->amount.blocks) ||
        !(take_keyword(words, "blocks,") || take_keyword(words, "block,")) ||
        !take_name(words, ",", &entry->program) || !take_name(words, ")", &entry->file))
        return "expected '(N B in N blocks, PROGRAM, FILE)' after the functions";
    if (strcmp(entry->file, UNKNOWN_FILE) == 0) entry->file = NULL;
    return NULL;
}

static const char *take_unchecked(struct words *words, struct baseline_unchecked *entry) {
    if (!take_name(words, "", &entry->program)) return "expected a program after '" UNCHECKED "'";
    entry->reason = outcome_parse_reason(words->word);
    if (!entry->reason) return "expected a reason such as static or killed after the program";
    advance(words);
    return NULL;
}

static bool parse_entry(struct baseline_file *file, const struct lines *lines, const char *line,
                        GString *comment, GError **error) {
    const char *names[CALL_CHAIN_MAX];
    struct baseline_entry entry = {.chain.names = names, .comment = comment->len ? comment->str : NULL};
    g_autofree char *copy = g_strdup(line);
    struct words words = {.rest = copy};
    advance(&words);
    struct baseline_unchecked unchecked = {.comment = entry.comment};
    bool is_leak = !take_keyword(&words, UNCHECKED);
    const char *fault = is_leak ? take_entry(&words, &entry) : take_unchecked(&words, &unchecked);
    const char *rest = line + (words.word - copy);
    if (!fault && *rest && *rest != '#') fault = "expected the end of the line or a '#' comment";
    if (fault) return lines_fail(lines, error, fault, *rest ? rest : NULL);
    entry.note = unchecked.note = *rest ? (char *)rest : NULL;
    if (is_leak)
        baseline_file_add(file, &entry);
    else
        baseline_file_add_unchecked(file, &unchecked);
    g_string_truncate(comment, 0);
    return true;
}

// The version that a comment declares, or 0 if it is no heading.
static guint64 heading_version(const char *comment) {
    g_autofree char *copy = g_strdup(comment + 1);
    struct words words = {.rest = copy};
    advance(&words);
    if (!take_keyword(&words, "leaksweep") || !take_keyword(&words, "baseline")) return 0;
    return g_ascii_strtoull(words.word, NULL, 10);
}

static void move_to_preamble(struct baseline_file *file, GString *comment) {
    if (comment->len) g_string_append_printf(file->preamble, "%s\n", comment->str);
    g_string_truncate(comment, 0);
}

static bool parse_lines(struct baseline_file *file, struct lines *lines, GError **error) {
    g_autoptr(GString) comment = g_string_new(NULL);
    bool headed = false;
    const char *line = NULL;
    while ((line = lines_next(lines)) && (headed || !*line || *line == '#')) {
        guint64 version = *line == '#' ? heading_version(line) : 0;
        if (version > BASELINE_VERSION)
            return lines_fail(lines, error, "this baseline needs a newer leaksweep", line);
        headed = headed || version;
        if (version || !*line)
            move_to_preamble(file, comment);
        else if (*line == '#')
            g_string_append_printf(comment, "%s\n", line);
        else if (!parse_entry(file, lines, line, comment, error))
            return false;
    }
    move_to_preamble(file, comment);
    return headed || lines_fail(lines, error,
                                line ? "not a baseline, which starts with '# " HEADING " 1'"
                                     : "the baseline is empty; write it with --update-baseline",
                                line);
}

// Merging two versions of a file can repeat a leak, and the copy must not excuse another. Keeps the largest.
static void drop_repeats(GPtrArray *entries) {
    g_ptr_array_sort(entries, compare_entries);
    unsigned kept = 0;
    for (unsigned i = 0; i < entries->len; i++) {
        void *entry = entries->pdata[i];
        if (kept && compare_leaks(entries->pdata[kept - 1], entry) == 0) continue;
        entries->pdata[i] = entries->pdata[kept];
        entries->pdata[kept++] = entry;
    }
    g_ptr_array_set_size(entries, (int)kept);
}

struct baseline_file *baseline_file_parse(const char *name, GBytes *content, GError **error) {
    struct baseline_file *file = baseline_file_new();
    struct lines lines;
    if (lines_open(&lines, name, content, error) && parse_lines(file, &lines, error))
        drop_repeats(file->entries);
    else
        g_clear_pointer(&file, baseline_file_free);
    lines_clear(&lines);
    return file;
}

// ---- Writing ----

static void append_name(GString *text, const char *name, const char *plain) {
    g_string_append_uri_escaped(text, name, plain, !strstr(name, LINES_NO_BREAK_SPACE));
}

void baseline_file_append_chain(GString *text, const struct baseline_entry *entry) {
    append_name(text, entry->allocator, PLAIN_IN_FUNCTIONS);
    for (unsigned i = 0; i < entry->chain.length; i++) {
        const char *name = entry->chain.names[i];
        g_string_append(text, entry->chain.gaps >> i & 1 ? " <? " : " < ");
        if (strcmp(name, "...") == 0)
            g_string_append(text, "%2E.."); // a function of that name must not turn into the wildcard
        else
            append_name(text, name, PLAIN_IN_FUNCTIONS);
    }
    if (entry->any_caller) g_string_append(text, " < ...");
}

static void append_unchecked(GString *text, const struct baseline_file *file) {
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(file->unchecked), compare_unchecked);
    for (const GList *link = sorted; link; link = link->next) {
        const struct baseline_unchecked *entry = link->data;
        g_string_append_printf(text, "%s" UNCHECKED " ", entry->comment ? entry->comment : "");
        append_name(text, entry->program, PLAIN_IN_FILES);
        g_string_append_printf(text, " %s%s%s\n", outcome_name(entry->reason), entry->note ? " " : "",
                               entry->note ? entry->note : "");
    }
}

// It has the lowest version that will do, so that earlier releases can read it too.
GString *baseline_file_format(struct baseline_file *file) {
    g_ptr_array_sort(file->entries, compare_entries);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# " HEADING " %d: known leaks, one to a line\n%s",
                    g_hash_table_size(file->unchecked) ? 2 : 1, file->preamble->str);
    for (unsigned i = 0; i < file->entries->len; i++) {
        const struct baseline_entry *entry = file->entries->pdata[i];
        g_string_append_printf(text, "%s%s ", entry->comment ? entry->comment : "", entry->id);
        baseline_file_append_chain(text, entry);
        g_string_append_printf(text, " (%" PRIu64 " B in %" PRIu64 " block%s, ", entry->amount.bytes,
                               entry->amount.blocks, entry->amount.blocks == 1 ? "" : "s");
        append_name(text, entry->program, PLAIN_IN_FILES);
        g_string_append(text, ", ");
        append_name(text, entry->file ? entry->file : UNKNOWN_FILE, PLAIN_IN_FILES);
        g_string_append_printf(text, ")%s%s\n", entry->note ? " " : "", entry->note ? entry->note : "");
    }
    append_unchecked(text, file);
    return text;
}
