// The report for programs. docs/usage.md describes its fields.
#include "read/outcome.h"
#include "render/json.h"
#include "render/render.h"
#include "render/words.h"

static json_t *with_amount(json_t *object, struct leaks_amount amount) {
    json_object_set_new_nocheck(object, "blocks", json_integer(json_count(amount.blocks)));
    json_object_set_new_nocheck(object, "bytes", json_integer(json_count(amount.bytes)));
    return object;
}

static json_t *site_members(const struct site *site, struct leaks_amount amount) {
    return with_amount(json_pack("{ss}", "id", site->id), amount);
}

static json_t *rule_members(const struct rule *rule) {
    return json_pack("{so so sI}", "rule", json_text(rule->name), "file", json_text(rule->origin), "line",
                     json_count(rule->line));
}

static json_t *match_members(const struct match *match) {
    return json_pack("{so ss sb}", "entry", json_text(match->entry->id), "reason",
                     words_match_name(match->reason), "by_cycle", match->is_by_cycle);
}

static json_t *finding_members(const char *id, struct verdict verdict, const GArray *hits) {
    json_t *processes = json_array();
    for (guint i = 0; i < hits->len; i++)
        json_array_append_new(processes,
                              json_integer(g_array_index(hits, struct leak_hit, i).process->index));
    return json_pack("{ss ss so so* so*}", "id", id, "status", leak_status_name(verdict.status), "processes",
                     processes, "suppressed_by", verdict.rule ? rule_members(verdict.rule) : NULL,
                     "baseline_match", verdict.match.entry ? match_members(&verdict.match) : NULL);
}

static json_t *leak_members(const struct leak *leak) {
    json_t *members = with_amount(finding_members(leak->id, leak->verdict, leak->hits), leak->total);
    json_object_set_new_nocheck(members, "direct", json_amount(leak->direct));
    json_object_set_new_nocheck(members, "cycles", json_integer(json_count(leak->cycles)));
    if (leak->class_name) json_object_set_new_nocheck(members, "class", json_text(leak->class_name));
    if (leak->parts->len == 0) return members;
    json_t *holds = json_array();
    for (guint i = 0; i < leak->parts->len; i++) {
        const struct leak_part *part = &g_array_index(leak->parts, struct leak_part, i);
        const struct stack *stack = &part->site->stack;
        json_t *held = site_members(part->site, part->amount);
        if (stack->count) json_object_set_new_nocheck(held, "frame", json_frame(stack->frames[stack->own]));
        json_array_append_new(holds, held);
    }
    json_object_set_new_nocheck(members, "holds", holds);
    return members;
}

static json_t *json_words(const char *const *words) {
    json_t *array = json_array();
    for (; *words; words++) json_array_append_new(array, json_text(*words));
    return array;
}

static json_t *stats_members(const struct leaks_stats *stats) {
    return json_pack("{sI sI sI sI sI sI sI so sI}", "heap_in_use", json_count(stats->heap_in_use),
                     "heap_free", json_count(stats->heap_free), "cycles", json_count(stats->cycles),
                     "mark_ns", json_count(stats->mark_ns), "sweep_ns", json_count(stats->sweep_ns),
                     "longest_pause_ns", json_count(stats->longest_pause_ns), "total_pause_ns",
                     json_count(stats->total_pause_ns), "reclaimed", json_amount(stats->reclaimed),
                     "spilled_bytes", json_count(stats->spilled_bytes));
}

static json_t *process_members(const struct process *process, bool with_reachable) {
    const struct leaks_process *header = &process->header;
    return json_pack("{sI sI so so sb ss so so so* so*}", "pid", json_count(header->pid), "parent_pid",
                     json_count(header->parent_pid), "executable", json_text(process->executable), "command",
                     json_words(process->arguments), "checked", process_was_checked(process), "outcome",
                     outcome_name(header->outcome), "reason", json_take_text(words_outcome(process)), "gaps",
                     json_take_text(words_gaps(process)), "reachable",
                     with_reachable || header->outcome == LEAKS_SCANNED ? json_amount(process->reachable)
                                                                        : NULL,
                     "stats", process->stats ? stats_members(process->stats) : NULL);
}

static json_t *summary_members(const struct result *result) {
    struct leaks_amount leaked = result->totals[LEAK_NEW].amount;
    struct leaks_amount reclaimed = result_reclaimed(result);
    return json_pack(
        "{sI sI sI sI sI sI sI sI sI sI sI}", "leaked_blocks", json_count(leaked.blocks), "leaked_bytes",
        json_count(leaked.bytes), "processes", json_count(result->recording->processes->len), "unchecked",
        json_count(result->unchecked->len), "new", json_count(result->totals[LEAK_NEW].leaks), "known",
        json_count(result->totals[LEAK_KNOWN].leaks), "suppressed",
        json_count(result->totals[LEAK_SUPPRESSED].leaks), "out_of_scope",
        json_count(result->totals[LEAK_OUT_OF_SCOPE].leaks), "misuses", json_count(result->new_misuses),
        "reclaimed_blocks", json_count(reclaimed.blocks), "reclaimed_bytes", json_count(reclaimed.bytes));
}

static void put_findings(struct json_stream *stream, const struct result *result) {
    json_stream_open_list(stream, "suppressions_used");
    for (guint i = 0; i < result->rules_used->len; i++) {
        const struct rule_use *use = &g_array_index(result->rules_used, struct rule_use, i);
        json_t *members = with_amount(rule_members(use->rule), use->amount);
        json_object_set_new(members, "leaks", json_integer(json_count(use->leaks)));
        json_stream_put(stream, members, NULL);
    }
    json_stream_close_list(stream);
    json_stream_open_list(stream, "baseline_grown");
    for (guint i = 0; i < result->baseline.grown->len; i++) {
        const struct entry_use *growth = &g_array_index(result->baseline.grown, struct entry_use, i);
        json_stream_put(stream,
                        json_pack("{so so so}", "id", json_text(growth->entry->id), "was",
                                  json_amount(growth->entry->amount), "now", json_amount(growth->now)),
                        NULL);
    }
    json_stream_close_list(stream);
    json_stream_open_list(stream, "baseline_stale");
    for (guint i = 0; i < result->baseline.stale->len; i++) {
        const struct baseline_entry *entry = result->baseline.stale->pdata[i];
        GString *chain = g_string_new(NULL);
        baseline_file_append_chain(chain, entry);
        json_stream_put(stream,
                        json_pack("{so so}", "id", json_text(entry->id), "calls",
                                  json_take_text(g_string_free(chain, false))),
                        NULL);
    }
    json_stream_close_list(stream);
}

static void put_reachable(struct json_stream *stream, const struct result *result) {
    g_autoptr(GPtrArray) sites = result_reachable_sites(result);
    json_stream_open_list(stream, "reachable");
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        json_stream_put(stream, site_members(site, site->reachable), &site->stack);
    }
    json_stream_close_list(stream);
}

static void put_sites(struct json_stream *stream, const struct result *result) {
    json_stream_open_list(stream, "reclaimed");
    for (guint i = 0; i < result->reclaimed->len; i++) {
        const struct site *site = result->reclaimed->pdata[i];
        json_stream_put(stream, site_members(site, site->reclaimed), &site->stack);
    }
    json_stream_close_list(stream);
    json_stream_open_list(stream, "temporaries");
    for (guint i = 0; i < result->temporaries->len; i++) {
        const struct site *site = result->temporaries->pdata[i];
        json_t *members = site_members(site, site->temporaries);
        json_object_set_new(members, "allocations", json_integer(json_count(site->allocations)));
        json_stream_put(stream, members, &site->stack);
    }
    json_stream_close_list(stream);
}

void render_json(const struct result *result, const struct render_options *options, FILE *out) {
    const struct recording *recording = result->recording;
    if (options->show_reachable) result_all_sites(result); // finds the modules without symbols
    json_t *members =
        json_pack("{so so}", "summary", summary_members(result), "verdict", json_verdict(result));
    if (recording->command)
        json_object_update_new(members, json_pack("{so si}", "command",
                                                  json_words((const char *const *)recording->command),
                                                  "command_status", recording->run.status));
    struct json_stream stream;
    json_stream_open(&stream, out, members);
    json_stream_open_list(&stream, "leaks");
    for (guint i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        json_stream_put(&stream, leak_members(leak), &leak->site->stack);
    }
    json_stream_close_list(&stream);
    json_stream_open_list(&stream, "misuses");
    for (guint i = 0; i < result->misuses->len; i++) {
        const struct misuse *misuse = result->misuses->pdata[i];
        json_t *entry = finding_members(misuse->site->id, misuse->verdict, misuse->hits);
        json_object_update_new(entry, json_pack("{ss sI}", "kind", words_misuse(misuse->kind), "count",
                                                json_count(misuse->count)));
        json_stream_put(&stream, entry, &misuse->site->stack);
    }
    json_stream_close_list(&stream);
    put_sites(&stream, result);
    if (options->show_reachable) put_reachable(&stream, result);
    json_stream_open_list(&stream, "processes");
    for (guint i = 0; i < recording->processes->len; i++)
        json_stream_put(&stream, process_members(recording_process(recording, i), options->show_reachable),
                        NULL);
    json_stream_close_list(&stream);
    put_findings(&stream, result);
    json_stream_close(&stream);
}
