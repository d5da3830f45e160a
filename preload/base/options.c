#include "base/options.h"

#include "base/text.h"
#include "os/syscall.h"

#include <limits.h>
#include <string.h>

enum { KEY_MAX = 32, DIGITS_MAX = 15 };

struct options options;

static const char *const keys[] = {
#define X(field, key, type) key,
    LIBRARY_OPTIONS(X)
#undef X
#define X(key, is_path) key,
        REPORT_OPTIONS(X)
#undef X
};

static char lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

static bool is_one_of(const char *value, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        size_t same = 0;
        while (same < length && lower(value[same]) == words[same]) same++;
        if (same == length && !value[same]) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

// Each parser returns what is wrong with the value, or NULL.

static const char *parse_FLAG(struct options *parsed, const char *value, bool *flag) {
    (void)parsed;
    if (!is_one_of(value, "1 true yes on 0 false no off")) return "expected 1 or 0";
    *flag = is_one_of(value, "1 true yes on");
    return NULL;
}

static const char *parse_STRATEGY(struct options *parsed, const char *value, enum leaks_reclaim *strategy) {
    bool on = true;
    if (!is_one_of(value, "free spill") && parse_FLAG(parsed, value, &on)) return "expected free or spill";
    *strategy = is_one_of(value, "free") ? LEAKS_RECLAIM_FREE : LEAKS_RECLAIM_SPILL;
    if (!on) *strategy = LEAKS_RECLAIM_OFF;
    return NULL;
}

static const char *parse_NUMBER(struct options *parsed, const char *value, uint64_t *number) {
    (void)parsed;
    const char *end = value;
    uint64_t read = text_read_number(&end, 10);
    if (end == value || *end || end - value > DIGITS_MAX) return "expected a whole number";
    *number = read;
    return NULL;
}

static const char *parse_SIZE(struct options *parsed, const char *value, uint64_t *size) {
    (void)parsed;
    static const char *const units[] = {"b", "k kb kib", "m mb mib", "g gb gib", "t tb tib"};
    const char *end = value;
    uint64_t read = text_read_number(&end, 10);
    if (end == value || end - value > DIGITS_MAX) return "expected a size such as 500M";
    end += strspn(end, " ");
    for (unsigned i = 0; i < COUNT_OF(units); i++) {
        if ((*end && !is_one_of(end, units[i])) || read > UINT64_MAX >> 10 * i) continue;
        *size = read << 10 * i;
        return NULL;
    }
    return "expected a size such as 500M";
}

static const char *store(struct options *parsed, const char *prefix, const char *value, bool is_path,
                         const char **stored) {
    char directory[PATH_MAX] = "";
    if (!*value) return "the value is missing";
    if (is_path && *value != '/' && SYSCALL(getcwd, directory, sizeof directory) < 0) directory[0] = '\0';
    char *room = parsed->text + parsed->text_used;
    if (!text_format(room, sizeof parsed->text - parsed->text_used, "%s%s%s%s", prefix, directory,
                     *directory ? "/" : "", value))
        return "the options are too long";
    parsed->text_used = MIN(parsed->text_used + strlen(room) + 1, sizeof parsed->text - 1);
    *stored = room;
    return NULL;
}

static const char *parse_PATH(struct options *parsed, const char *value, const char **path) {
    return store(parsed, "", value, true, path);
}

static const char *add_report_argument(struct options *parsed, const char *prefix, const char *value,
                                       bool is_path) {
    size_t count = parsed->report_argument_count;
    if (count == OPTIONS_REPORT_MAX) return "there are too many options";
    const char *fault = store(parsed, prefix, value, is_path, &parsed->report_arguments[count]);
    parsed->report_argument_count += !fault;
    return fault;
}

static size_t edit_distance(const char *typed, const char *key) {
    size_t row[KEY_MAX];
    size_t length = strlen(key);
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t best = MIN(diagonal + (*typed != key[j - 1]), MIN(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

static const char *suggest(const char *typed) {
    static char message[2 * KEY_MAX];
    const char *nearest = keys[0];
    for (size_t i = 1; i < COUNT_OF(keys); i++)
        if (edit_distance(typed, keys[i]) < edit_distance(typed, nearest)) nearest = keys[i];
    text_format(message, sizeof message, "no such key; did you mean '%s'?", nearest);
    return message;
}

static const char *apply(struct options *parsed, const char *name, const char *value) {
#define X(field, key, type)                                                                                  \
    if (strcmp(name, key) == 0) return parse_##type(parsed, value, &parsed->field);
    LIBRARY_OPTIONS(X)
#undef X
#define X(key, is_path)                                                                                      \
    if (strcmp(name, key) == 0) return add_report_argument(parsed, "--" key "=", value, is_path);
    REPORT_OPTIONS(X)
#undef X
    return suggest(name);
}

static const char *check_ranges(struct options *parsed) {
    if (parsed->depth < 1 || parsed->depth > LEAKS_DEPTH_MAX) {
        parsed->depth = OPTIONS_DEFAULT_DEPTH;
        return "expected 1 to 1024";
    }
    if (parsed->exit_code > UINT8_MAX) {
        parsed->exit_code = 0;
        return "expected 0 to 255";
    }
    return NULL;
}

// Copies up to one of `stops`, without the blanks around it. False if it does not fit.
static bool read_token(const char **cursor, const char *stops, char *token, size_t size) {
    static const char blanks[] = " \t\r\n";
    const char *at = *cursor + strspn(*cursor, blanks);
    size_t length = 0;
    size_t kept = 0;
    for (; *at && !strchr(stops, *at); at++) {
        bool quoted = *at == '\\' && at[1];
        at += quoted;
        if (length < size) token[length] = *at;
        length++;
        if (quoted || !strchr(blanks, *at)) kept = length;
    }
    token[MIN(kept, size - 1)] = '\0';
    *cursor = at;
    return kept < size;
}

void options_parse(struct options *parsed, const char *text,
                   void (*complain)(const char *what, const char *why)) {
    if (!parsed->depth) parsed->depth = OPTIONS_DEFAULT_DEPTH;
    for (; *text; text += *text == ':') {
        char name[KEY_MAX];
        char value[PATH_MAX] = "1";
        read_token(&text, ":=", name, sizeof name);
        for (char *letter = name; *letter; letter++) *letter = (char)(*letter == '_' ? '-' : lower(*letter));
        bool has_value = *text == '=';
        if (!*name && !has_value) continue;
        text += has_value;
        const char *fault = "the value is too long";
        if (!has_value || read_token(&text, ":", value, sizeof value)) fault = apply(parsed, name, value);
        if (!fault) fault = check_ranges(parsed);
        if (!fault) continue;
        char what[2 * KEY_MAX];
        text_format(what, sizeof what, "ignoring '%s' in " OPTIONS_VARIABLE, name);
        complain(what, fault);
    }
}
