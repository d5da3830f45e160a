#include "render/page_verdict.h"

#include "render/json.h"
#include "render/timeline_words.h"

static char *headline_of(const struct result *result) {
    if (result->timeline) {
        char *verdict = timeline_words_verdict(result->timeline);
        verdict[0] = g_ascii_toupper(verdict[0]);
        return verdict;
    }
    if (result->totals[LEAK_NEW].leaks)
        return g_strdup_printf("%s, %s", words_count(result->totals[LEAK_NEW].leaks, "new leak").text,
                               words_bytes(result->totals[LEAK_NEW].amount.bytes).text);
    if (result->new_misuses) return g_strdup(words_count(result->new_misuses, "misuse").text);
    if (result->unchecked->len)
        return g_strdup_printf("%s not checked", words_count(result->unchecked->len, "process").text);
    if (result->reclaimed->len)
        return g_strdup_printf("%s lost and reclaimed", words_bytes(result_reclaimed(result).bytes).text);
    return g_strdup(result->leaks->len ? "No new leaks" : "No leaks");
}

static const char *tone_of(const struct result *result, bool allow_unchecked) {
    int status = result->timeline ? (int)timeline_status(result->timeline, allow_unchecked)
                                  : result_exit_status(result, false);
    if (status == STATUS_NEW_LEAKS) return "lost";
    return status == STATUS_CLEAN && !result->reclaimed->len ? "clean" : "warning";
}

static char *command_of(const struct recording *recording) {
    if (recording->command)
        return words_command(&(struct process){.executable = recording->command[0],
                                               .arguments = (const char **)recording->command});
    return recording->processes->len ? words_command(recording_process(recording, 0)) : g_strdup("");
}

static void add_figure(json_t *figures, const char *label, struct leaks_amount amount) {
    json_array_append_new(figures, json_pack("[s s s+]", label, words_bytes(amount.bytes).text, "in ",
                                             words_count(amount.blocks, "block").text));
}

static json_t *figures_of(const struct result *result) {
    json_t *figures = json_array();
    struct leaks_amount lost = {0};
    for (int status = 0; status < LEAK_STATUS_COUNT; status++)
        amount_add(&lost, result->totals[status].amount);
    add_figure(figures, "Lost", lost);
    if (result->reclaimed->len) add_figure(figures, "Reclaimed", result_reclaimed(result));
    add_figure(figures, "Reachable", result->reachable);
    json_array_append_new(figures,
                          json_pack("[s s s+]", "Processes checked", words_number(result->checked).text,
                                    "of ", words_number(result->recording->processes->len).text));
    return figures;
}

static json_t *notes_of(const struct result *result) {
    json_t *notes = json_array();
    for (guint i = 0; i < result->unchecked->len; i++) {
        const struct process *process = g_ptr_array_index(result->unchecked, i);
        g_autofree char *name = words_process(process);
        g_autofree char *reason = words_outcome(process);
        g_autofree char *command = words_command(process);
        json_array_append_new(
            notes, json_take_text(g_strdup_printf("Not checked: %s %s: %s", name, reason, command)));
    }
    for (guint i = 0; i < result->recording->processes->len; i++) {
        const struct process *process = recording_process(result->recording, i);
        if (!process->header.gaps || !process->group_count) continue;
        g_autofree char *name = words_process(process);
        g_autofree char *gaps = words_gaps(process);
        json_array_append_new(
            notes, json_take_text(g_strdup_printf(
                       "The leaks of %s may be false, as its scan was incomplete: %s", name, gaps)));
    }
    g_autoptr(GPtrArray) modules = symbolizer_problems(result->symbolizer);
    for (guint i = 0; i < modules->len; i++) {
        const struct module *module = g_ptr_array_index(modules, i);
        json_array_append_new(notes, json_take_text(g_strdup_printf("No symbols for %s, which %s",
                                                                    module->path, module->problem)));
    }
    return notes;
}

json_t *page_verdict(const struct result *result, const struct render_options *options) {
    char *summary = result->timeline ? timeline_words_details(result->timeline) : words_summary(result);
    return json_pack("{ss so so so so so}", "tone", tone_of(result, options->allow_unchecked), "headline",
                     json_take_text(headline_of(result)), "summary", json_take_text(summary), "command",
                     json_take_text(command_of(result->recording)), "figures", figures_of(result), "notes",
                     notes_of(result));
}
