#include "render/explaining.h"

#include "render/holder_words.h"
#include "render/json.h"
#include "render/timeline_words.h"

enum { VERSION = 1 };

// Adds PREFIXblocks and PREFIXbytes.
static json_t *with_amount(json_t *object, const char *prefix, struct leaks_amount amount) {
    char key[32];
    snprintf(key, sizeof key, "%sblocks", prefix);
    json_object_set_new(object, key, json_integer(json_count(amount.blocks)));
    snprintf(key, sizeof key, "%sbytes", prefix);
    json_object_set_new(object, key, json_integer(json_count(amount.bytes)));
    return object;
}

// ---- why ----

static json_t *json_step(const struct holdings *holdings, const struct holder *step) {
    const struct frame *origin = holdings_origin(holdings, step);
    json_t *object =
        json_pack("{ss si so so so so}", "id", holdings_site(holdings, step)->id, "depth", (int)step->depth,
                  "description", json_take_text(holder_words_step(holdings, step)), "class",
                  json_text(holdings_class(holdings, step)), "place",
                  json_take_text(origin ? words_place(origin) : NULL), "frame",
                  origin ? json_frame(origin) : json_null());
    return with_amount(with_amount(object, "", step->own), "total_", step->total);
}

static json_t *json_root(const struct holdings *holdings, const struct holder *holder, char *path,
                         json_t *steps) {
    const struct named_root *root = holdings_root(holdings, holder->root);
    return json_pack("{so ss so so so}", "root", json_text(root->name), "kind", named_root_kind(root),
                     "module", json_text(root->module ? root->module->name : NULL), "path",
                     json_take_text(path), "steps", steps);
}

static json_t *json_holder(const struct holdings *holdings, const struct holder *root) {
    json_t *steps = json_array();
    for (const struct holder *step = root->child; step; step = holder_next_listed(step))
        json_array_append_new(steps, json_step(holdings, step));
    json_t *object = json_root(holdings, root, holder_words_main_path(holdings, root), steps);
    const char *sharer = root->shared_bytes ? holdings_root(holdings, root->also_from)->name : NULL;
    json_object_update_new(with_amount(object, "", root->total),
                           json_pack("{sI so so}", "retained_bytes",
                                     json_count(root->total.bytes - root->shared_bytes), "shared_with",
                                     json_text(sharer), "description",
                                     json_take_text(holder_words_root(holdings, root))));
    return object;
}

static json_t *json_holdings(const struct holdings *holdings, const char *list_name, json_t *list) {
    json_t *object = json_pack("{sI so}", "pid", json_count(holdings->process->header.pid), "process",
                               json_take_text(words_process(holdings->process)));
    json_object_set_new(with_amount(object, "reachable_", holdings->total), list_name, list);
    return object;
}

json_t *explanation_json_of_holders(const struct holdings *holdings, uint64_t limit) {
    json_t *holders = json_array();
    for (const struct holder *root = holdings->tree.largest; root && limit-- > 0; root = root->sibling)
        json_array_append_new(holders, json_holder(holdings, root));
    return json_holdings(holdings, "holders", holders);
}

static json_t *json_paths(const struct holdings *holdings, uint64_t limit) {
    json_t *paths = json_array();
    for (guint i = 0; i < MIN(holdings->ends->len, limit); i++) {
        const struct holder *end = g_ptr_array_index(holdings->ends, i);
        g_autoptr(GPtrArray) holders = holder_steps_to(end);
        json_t *steps = json_array();
        for (guint j = 0; j < holders->len; j++)
            json_array_append_new(steps, json_step(holdings, g_ptr_array_index(holders, j)));
        json_t *path = json_root(holdings, end, holder_words_path(holdings, end), steps);
        json_array_append_new(paths, with_amount(path, "", end->wanted));
    }
    return json_holdings(holdings, "paths", paths);
}

void explanation_print_json(const void *data, const struct render_options *options, FILE *out) {
    const struct explanation *explanation = data;
    json_t *document = json_pack("{si}", "version", VERSION);
    if (explanation->id) {
        json_object_set_new(document, "id", json_string(explanation->id));
        json_object_set_new(document, "stack", json_stack(&explanation->site->stack));
        with_amount(document, "lost_", explanation->lost);
    }
    json_t *processes = json_array();
    uint64_t limit = options->limit ? options->limit : UINT64_MAX;
    for (guint i = 0; i < explanation->holdings->len; i++) {
        const struct holdings *holdings = g_ptr_array_index(explanation->holdings, i);
        json_array_append_new(processes, explanation->id ? json_paths(holdings, limit)
                                                         : explanation_json_of_holders(holdings, limit));
    }
    json_object_set_new(document, "processes", processes);
    json_print(document, out);
}

// ---- diff ----

static json_t *with_amounts(json_t *object, struct leaks_amount before, struct leaks_amount after) {
    return with_amount(with_amount(object, "old_", before), "new_", after);
}

void changes_print_json(const void *data, G_GNUC_UNUSED const struct render_options *options, FILE *out) {
    const struct changes *changes = data;
    json_t *summary = json_pack("{sI}", "unchecked", json_count(changes->unchecked));
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        json_object_set_new(
            summary, memory_kind_name(kind),
            with_amounts(json_object(), changes->totals[kind].before, changes->totals[kind].after));
    struct json_stream stream;
    json_stream_open(&stream, out, json_pack("{so}", "summary", summary));
    json_stream_open_list(&stream, "changes");
    for (guint i = 0; i < changes->list->len; i++) {
        const struct change *change = &g_array_index(changes->list, struct change, i);
        json_t *entry = json_pack("{ss ss ss}", "id", change->id, "kind", memory_kind_name(change->kind),
                                  "change", change_type_name(change->type));
        json_stream_put(&stream, with_amounts(entry, change->before, change->after), &change->site->stack);
    }
    json_stream_close_list(&stream);
    json_stream_close(&stream);
}

// ---- watch ----

static json_t *json_samples(const uint64_t *samples, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, json_integer(json_count(samples[i])));
    return array;
}

static json_t *json_track(const struct track *track) {
    json_t *seconds = json_array();
    for (size_t i = 0; i < track->sample_count; i++)
        json_array_append_new(seconds, json_real(track->seconds[i]));
    return json_pack("{sI so so}", "pid", json_count(track->pid), "process",
                     json_take_text(timeline_words_track(track)), "seconds", seconds);
}

static json_t *json_rise(const struct rise *rise) {
    json_t *lines = json_array();
    for (guint i = 0; i < rise->series->len; i++) {
        const struct series *series = rise_series(rise, i);
        json_t *line = json_track(series->track);
        json_object_set_new(line, "bytes", json_samples(series->bytes, series->track->sample_count));
        json_array_append_new(lines, line);
    }
    const struct series *first = rise_series(rise, 0);
    json_t *object = json_pack(
        "{ss ss sf sf ss so so so so}", "id", first->id, "kind", memory_kind_name(first->kind),
        "bytes_per_second", rise->bytes_per_second, "blocks_per_second", rise->blocks_per_second, "rate",
        timeline_words_rate(rise).text, "description", json_take_text(timeline_words_rise(rise)), "path",
        json_text(rise->path), "stack", json_stack(&first->stack), "series", lines);
    return with_amount(object, "", rise->now);
}

json_t *timeline_json(const struct timeline *timeline, uint64_t limit) {
    json_t *summary = json_pack("{sI sf sI sI sI sI so}", "scans", json_count(timeline->scans), "seconds",
                                timeline->seconds, "lost", json_count(timeline->rising[MEMORY_LOST]),
                                "growing", json_count(timeline->rising[MEMORY_REACHABLE]), "settled",
                                json_count(timeline->settled->len), "unchecked",
                                json_count(timeline->unchecked), "ending", json_text(timeline->ending));
    json_t *rises = json_array();
    for (guint i = 0; i < MIN(timeline->rises->len, limit); i++)
        json_array_append_new(rises, json_rise(g_ptr_array_index(timeline->rises, i)));
    json_t *processes = json_array();
    for (guint i = 0; i < timeline->tracks->len; i++) {
        const struct track *track = g_ptr_array_index(timeline->tracks, i);
        json_t *object = json_track(track);
        json_object_set_new(object, "lost_bytes",
                            json_samples(track->totals[MEMORY_LOST], track->sample_count));
        json_object_set_new(object, "reachable_bytes",
                            json_samples(track->totals[MEMORY_REACHABLE], track->sample_count));
        json_array_append_new(processes, object);
    }
    return json_pack("{si so so so}", "version", VERSION, "summary", summary, "rising", rises, "processes",
                     processes);
}

void timeline_print_json(const void *data, G_GNUC_UNUSED const struct render_options *options, FILE *out) {
    json_print(timeline_json(((const struct result *)data)->sequel.timeline, UINT64_MAX), out);
}
