#include "render/view.h"

#include "analysis/baseline_update.h"
#include "render/timeline_words.h"

// ---- The headline ----

static struct words misuses_of(const struct result *result) {
    const struct misuse *const *misuses = (const void *)result->misuses->pdata;
    for (uint64_t i = 1; i < result->new_misuses; i++)
        if (misuses[i]->kind != misuses[0]->kind) return words_count(result->new_misuses, "misuse");
    return words_count(result->new_misuses, words_misuse(misuses[0]->kind));
}

static char *good_news_of(const struct result *result) {
    if (!result->checked) return g_strdup("no process was checked");
    if (result->reclaimed->len)
        return g_strdup_printf("%s lost and reclaimed", words_bytes(result_reclaimed(result).bytes).text);
    return g_strdup(result->leaks->len ? "no new leaks" : "no leaks");
}

static char *headline_of(const struct result *result) {
    g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
    if (result->totals[LEAK_NEW].leaks)
        g_ptr_array_add(clauses, g_strdup_printf("%s, %s",
                                                 words_count(result->totals[LEAK_NEW].leaks, "new leak").text,
                                                 words_bytes(result->totals[LEAK_NEW].amount.bytes).text));
    if (result->new_misuses) g_ptr_array_add(clauses, g_strdup(misuses_of(result).text));
    if (result->unchecked->len)
        g_ptr_array_add(
            clauses, g_strdup_printf("%s not checked", words_count(result->unchecked->len, "process").text));
    if (result->coverage == COVERAGE_NONE) g_ptr_array_add(clauses, g_strdup("nothing was judged"));
    if (clauses->len == 0) g_ptr_array_add(clauses, good_news_of(result));
    if (result->recording->run.status)
        g_ptr_array_add(clauses, g_strdup_printf("the command exited %d", result->recording->run.status));
    if (result->sequel.update) g_ptr_array_add(clauses, g_strdup("the baseline was updated"));
    g_ptr_array_add(clauses, NULL);
    return g_strjoinv("; ", (char **)clauses->pdata);
}

// Even if the gate lets it pass.
static bool found_something(const struct result *result) {
    return result->ruling.grade != GRADE_CLEAN || result->totals[LEAK_NEW].leaks || result->unchecked->len ||
           result->reclaimed->len;
}

static enum tone tone_of(const struct result *result) {
    if (result->ruling.grade == GRADE_FAILED) return TONE_BAD;
    if (result->sequel.timeline) return result->ruling.grade == GRADE_CLEAN ? TONE_GOOD : TONE_WARNING;
    return found_something(result) || result->recording->run.status ? TONE_WARNING : TONE_GOOD;
}

bool view_needs_attention(const struct result *result) {
    for (guint i = 0; i < result->recording->processes->len; i++)
        if (recording_process(result->recording, i)->stats) return true;
    return found_something(result) || result->temporaries->len || result->refused_rules->len ||
           result->coverage != COVERAGE_SOME;
}

// ---- The notes ----

G_GNUC_PRINTF(3, 4) static void add_line(struct view *view, enum topic topic, const char *format, ...) {
    struct section *section = &view->sections[topic];
    if (section->noun && view->limit && section->lines->len == view->limit) {
        section->left_out++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(section->lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void note_processes(struct view *view, const struct result *result) {
    view->sections[TOPIC_UNCHECKED].title = g_strdup("Not checked");
    for (guint i = 0; i < result->unchecked->len; i++) {
        g_autofree char *line = words_unchecked(result->unchecked->pdata[i]);
        add_line(view, TOPIC_UNCHECKED, "%s", line);
    }
    for (guint i = 0; i < result->recording->processes->len; i++) {
        const struct process *process = recording_process(result->recording, i);
        g_autofree char *gaps = process->group_count ? words_gaps(process) : NULL;
        g_autofree char *off = process->header.outcome == LEAKS_TURNED_OFF ? words_outcome(process) : NULL;
        g_autofree char *name = gaps || off ? words_process(process) : NULL;
        if (gaps)
            add_line(view, TOPIC_GAPS, "the leaks of %s may be false, as its scan was incomplete: %s", name,
                     gaps);
        if (off) add_line(view, TOPIC_TURNED_OFF, "%s %s", name, off);
    }
}

static void note_rules(struct view *view, const struct result *result) {
    view->sections[TOPIC_RULES_USED].title = g_strdup("Suppressions used");
    for (guint i = 0; i < result->rules_used->len; i++) {
        const struct rule_use *use = &g_array_index(result->rules_used, struct rule_use, i);
        add_line(view, TOPIC_RULES_USED, "%s (%s:%u): %s, %s", use->rule->name, use->rule->origin,
                 use->rule->line, words_count(use->leaks, "leak").text, words_amount(use->amount).text);
    }
    for (guint i = 0; i < result->refused_rules->len; i++)
        add_line(view, TOPIC_JUDGING, "%s", (const char *)result->refused_rules->pdata[i]);
}

static void note_scope(struct view *view, const struct result *result) {
    if (result->coverage == COVERAGE_NONE)
        add_line(view, TOPIC_JUDGING, "no program or library is under --only, so nothing was judged");
    if (result->coverage == COVERAGE_PERHAPS_LIBRARIES)
        add_line(view, TOPIC_JUDGING,
                 "no program under --only ran, so only its libraries were judged, if any was loaded");
    if (!result->only_hint || result->sequel.update) return;
    g_autofree char *path = words_quote(result->only_hint);
    add_line(view, TOPIC_ONLY_HINT, "there are leaks in system tools; --only %s judges just your own code",
             path);
}

static void note_growth(struct view *view, const GArray *grown) {
    view->sections[TOPIC_GROWTH].title = g_strdup("Known leaks that grew");
    for (guint i = 0; i < grown->len; i++) {
        const struct entry_use *use = &g_array_index(grown, struct entry_use, i);
        g_autofree char *origin = words_origin(&use->site->stack);
        add_line(view, TOPIC_GROWTH, "%s  from %s to %s: %s", use->entry->id,
                 words_amount(use->entry->amount).text, words_amount(use->now).text, origin);
    }
}

static void note_stale(struct view *view, const struct result *result) {
    const GPtrArray *stale = result->baseline.stale;
    if (stale->len == 0) return;
    view->sections[TOPIC_STALE].title = g_strdup_printf(
        "Entries of %s that no longer match (%s)", result->judge->options.baseline,
        result->saw_everything ? "--update-baseline drops them" : "but the run failed or was incomplete");
    g_autoptr(GString) chain = g_string_new(NULL);
    for (guint i = 0; i < stale->len; i++) {
        const struct baseline_entry *entry = stale->pdata[i];
        baseline_file_append_chain(g_string_truncate(chain, 0), entry);
        add_line(view, TOPIC_STALE, "%s  %s", entry->id, chain->str);
    }
}

static void note_update(struct view *view, const struct result *result) {
    const struct baseline_update *update = result->sequel.update;
    add_line(view, TOPIC_UPDATE, "%s now lists %s: %u added, %u removed%s", result->judge->options.baseline,
             words_count(update->entries, "leak").text, update->added, update->removed,
             result->saw_everything ? "" : " (the run failed or was incomplete, so none is dropped)");
    if (update->unchecked)
        add_line(view, TOPIC_UPDATE, "it also lists %s as staying unchecked",
                 words_count(update->unchecked, "program").text);
    if (update->leaves_unchecked)
        add_line(view, TOPIC_UPDATE_HINT,
                 "if a process is meant to crash or to be killed, --allow-unchecked lists it too");
}

static void note_modules(struct view *view, const struct result *result) {
    g_autoptr(GPtrArray) modules = symbolizer_problems(result->symbolizer);
    for (guint i = 0; i < modules->len; i++) {
        const struct module *module = modules->pdata[i];
        if (module->is_partly_read)
            add_line(view, TOPIC_SYMBOLS, "incomplete debug data for %s, which %s", module->path,
                     module->problem);
        else
            add_line(view, TOPIC_SYMBOLS, "no symbols for %s, which %s%s%s", module->path, module->problem,
                     *module->build_id ? "; --debug-dir can supply build " : "", module->build_id);
    }
}

struct view *view_new(const struct result *result, uint64_t limit) {
    struct view *view = g_new(struct view, 1);
    const struct timeline *timeline = result->sequel.timeline;
    *view = (struct view){
        .tone = tone_of(result),
        .headline = timeline ? timeline_words_verdict(timeline) : headline_of(result),
        .summary = timeline ? timeline_words_details(timeline) : words_summary(result),
        .limit = limit,
        .sections =
            {
                [TOPIC_UNCHECKED] = {.is_warning = true, .noun = "more process"},
                [TOPIC_GAPS] = {"note", .is_warning = true, .noun = "more process"},
                [TOPIC_TURNED_OFF] = {"note", .noun = "more process"},
                [TOPIC_RULES_USED] = {.noun = "more rule"},
                [TOPIC_GROWTH] = {.is_warning = true, .noun = "more leak"},
                [TOPIC_STALE] = {.noun = "more line"},
                [TOPIC_JUDGING] = {"note", .is_warning = true},
                [TOPIC_UPDATE] = {.label = "note"},
                [TOPIC_UPDATE_HINT] = {.label = "hint"},
                [TOPIC_ONLY_HINT] = {.label = "hint"},
                [TOPIC_SYMBOLS] = {"note", .noun = "more module"},
            },
    };
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        view->sections[topic].lines = g_ptr_array_new_with_free_func(g_free);
    note_processes(view, result);
    note_rules(view, result);
    note_scope(view, result);
    note_growth(view, result->baseline.grown);
    (result->sequel.update ? note_update : note_stale)(view, result);
    note_modules(view, result);
    return view;
}

void view_free(struct view *view) {
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        g_free(view->sections[topic].title);
        g_ptr_array_unref(view->sections[topic].lines);
    }
    g_free(view->headline);
    g_free(view->summary);
    g_free(view);
}

GPtrArray *view_sentences(const struct section *section) {
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < section->lines->len; i++)
        g_ptr_array_add(sentences, g_strconcat(section->label ? section->label : section->title, ": ",
                                               section->lines->pdata[i], NULL));
    if (section->left_out)
        g_ptr_array_add(sentences,
                        g_strdup_printf("... and %s", words_count(section->left_out, section->noun).text));
    return sentences;
}
