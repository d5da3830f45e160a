#include "analysis/judge.h"

#include "analysis/baseline.h"
#include "read/lines.h"
#include "read/output_file.h"

#include <errno.h>
#include <unistd.h>

static bool load_rules(GPtrArray *rules, char *const *paths, GError **error) {
    for (; paths && *paths; paths++) {
        g_autoptr(GBytes) content = lines_load(*paths, error);
        if (!content || !suppression_file_parse(*paths, content, rules, error)) return false;
    }
    return true;
}

static bool load_baseline(struct judge *judge, const char *path, bool updating, GError **error) {
    if (updating && !output_file_check(path, error)) return false;
    bool missing = access(path, F_OK) != 0 && errno == ENOENT;
    if (missing && !updating)
        return failure_set(error, "%s: no such baseline; write it with --update-baseline", path);
    g_autoptr(GBytes) content = missing ? g_bytes_new(NULL, 0) : lines_load(path, error);
    if (!content) return false;
    judge->baseline = updating && g_bytes_get_size(content) == 0 ? baseline_file_new()
                                                                 : baseline_file_parse(path, content, error);
    return judge->baseline != NULL;
}

struct judge *judge_new(const struct judge_options *options, GError **error) {
    struct judge *judge = g_new(struct judge, 1);
    *judge = (struct judge){.options = *options, .rules = suppression_file_new_rules()};
    if (options->update_baseline) judge->options.max_growth = 0; // an update accepts any size
    if (load_rules(judge->rules, options->suppressions, error) &&
        (!options->baseline || load_baseline(judge, options->baseline, options->update_baseline, error)))
        return judge;
    judge_free(judge);
    return NULL;
}

void judge_free(struct judge *judge) {
    if (!judge) return;
    g_ptr_array_unref(judge->rules);
    baseline_file_free(judge->baseline);
    g_free(judge);
}

const struct baseline_unchecked *judge_excuse_for(const struct judge *judge, const struct process *process) {
    if (!judge->baseline) return NULL;
    struct baseline_unchecked key = baseline_describe_unchecked(process);
    return g_hash_table_lookup(judge->baseline->unchecked, &key);
}
