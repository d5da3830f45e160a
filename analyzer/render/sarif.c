// SARIF 2.1.0, for GitHub code scanning. It has only what is new, since every result becomes an alert.
//
// The results are written one by one, from the JSON of their frames, which is made once for each.
#include "render/ci_cases.h"
#include "render/render.h"
#include "render/repository.h"
#include "render/view.h"
#include "render/words.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// GitHub refuses a file with more.
enum { RESULTS_MAX = 25000 };

struct sarif {
    FILE *out;
    bool allow_unchecked;
    struct repository *repository;
    GHashTable *locations; // a frame -> its JSON
    uint64_t results;      // with those that were left out
};

// Takes over `value`.
static char *dump(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
    if (!text) g_error("out of memory");
    return text;
}

static json_t *message_of(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    // "[text](target)" would be shown as a link, and "{0}" be taken for a placeholder.
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = valid; *at; at++) {
        g_string_append_c(plain, *at);
        if (*at == '{' || *at == '}') g_string_append_c(plain, *at);
        if (at[0] == ']' && at[1] == '(') g_string_append_c(plain, ' ');
    }
    return json_pack("{ss}", "text", plain->str);
}

static json_t *artifact_of(struct sarif *sarif, const char *path, bool may_be_ours) {
    const char *relative = may_be_ours ? repository_relative_path(sarif->repository, path) : NULL;
    g_autofree char *escaped = g_uri_escape_string(relative ? relative : path, "/", false);
    if (relative) return json_pack("{ssss}", "uri", escaped, "uriBaseId", "%SRCROOT%");
    return json_pack("{ss+}", "uri", g_path_is_absolute(path) ? "file://" : "",
                     *escaped ? escaped : "unknown");
}

static const char *location_of(struct sarif *sarif, const struct frame *frame) {
    char *text = g_hash_table_lookup(sarif->locations, frame);
    if (text) return text;
    json_t *artifact =
        artifact_of(sarif, frame->path ? frame->path : frame->module->path, !frame->module->is_system);
    json_t *region =
        frame->path && frame->line ? json_pack("{sI}", "startLine", (json_int_t)frame->line) : NULL;
    g_autofree char *function = words_function(frame);
    text = dump(json_pack("{s{soso*}so}", "physicalLocation", "artifactLocation", artifact, "region", region,
                          "message", message_of(function)));
    g_hash_table_insert(sarif->locations, (void *)frame, text);
    return text;
}

// An alert can be shown only in a file of the repository.
static const struct frame *frame_to_show(struct sarif *sarif, const struct stack *stack) {
    const struct frame *with_source = NULL;
    for (uint32_t i = stack->own; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        if (!frame->is_own || !frame->path) continue;
        if (repository_relative_path(sarif->repository, frame->path)) return frame;
        if (!with_source) with_source = frame;
    }
    return with_source ? with_source : stack->frames[stack->own];
}

static void write_stack(struct sarif *sarif, const struct stack *stack) {
    fprintf(sarif->out, "\"locations\":[%s],\"codeFlows\":[{\"threadFlows\":[{\"locations\":[",
            location_of(sarif, frame_to_show(sarif, stack)));
    for (uint32_t i = MAX(stack->shown, 1); i-- > 0;) {
        fputs("{\"location\":", sarif->out);
        fputs(location_of(sarif, stack->frames[i]), sarif->out);
        fputs(i ? "}," : "}]}]}]", sarif->out);
    }
}

static void write_result(const struct ci_case *ci_case, void *data) {
    struct sarif *sarif = data;
    if (sarif->results++ >= RESULTS_MAX) return;
    g_autofree char *message = dump(message_of(ci_case->message));
    // GitHub tells alerts apart by the second fingerprint. Its own would confuse the callers of one wrapper.
    fprintf(sarif->out,
            "%s\n{\"ruleId\":\"%s\",\"ruleIndex\":%d,\"level\":\"%s\",\"message\":%s,\"partialFingerprints\":"
            "{\"leaksweepId/v1\":\"%s\",\"primaryLocationLineHash\":\"%s:1\"},",
            sarif->results > 1 ? "," : "", ci_kind_name(ci_case->kind), ci_case->kind,
            ci_case->kind == CI_UNCHECKED && sarif->allow_unchecked ? "warning" : "error", message,
            ci_case->key, ci_case->key);

    if (ci_case->stack && ci_case->stack->count) {
        write_stack(sarif, ci_case->stack);
    } else {
        g_autofree char *program = dump(artifact_of(sarif, ci_case->process->executable, true));
        fprintf(sarif->out, "\"locations\":[{\"physicalLocation\":{\"artifactLocation\":%s}}]", program);
    }
    fputc('}', sarif->out);
}

static json_t *describe_tool(void) {
    static const struct {
        const char *title, *description, *help;
    } texts[CI_KIND_COUNT] = {
        [CI_LEAK] = {"Memory leak", "Blocks allocated here were never freed, and nothing points to them.",
                     "Free the blocks, or accept the leak with leaksweep's --update-baseline."},
        [CI_DOUBLE_FREE] = {"Double free", "A block was freed here that had been freed before.",
                            "Give the block one owner."},
        [CI_INVALID_FREE] = {"Invalid free", "A pointer was freed here that no allocator had returned.",
                             "Free only the start of an allocated block."},
        [CI_FORBIDDEN_ALLOCATION] = {"Forbidden allocation",
                                     "Memory was allocated here while the program had forbidden it.",
                                     "Allocate before the section that forbids it."},
        [CI_UNCHECKED] = {"Process not checked", "A process could not be checked, and so may leak.",
                          "Remove the cause, list the program in the baseline, or leave it out with --only."},
    };
    json_t *rules = json_array();
    for (enum ci_kind kind = 0; kind < CI_KIND_COUNT; kind++)
        json_array_append_new(rules, json_pack("{sssososo}", "id", ci_kind_name(kind), "shortDescription",
                                               message_of(texts[kind].title), "fullDescription",
                                               message_of(texts[kind].description), "help",
                                               message_of(texts[kind].help)));
    return json_pack("{s{ssssso}}", "driver", "name", "leaksweep", "semanticVersion", LEAKSWEEP_VERSION,
                     "rules", rules);
}

static void add_notification(json_t *notes, bool is_warning, const char *text) {
    json_array_append_new(
        notes, json_pack("{ssso}", "level", is_warning ? "warning" : "note", "message", message_of(text)));
}

// The execution is leaksweep's own, and not the command's. GitHub refuses a file that says it failed.
static json_t *describe_run(const struct result *result, const struct sarif *sarif) {
    struct view *view = view_new(result, VIEW_USUAL_LIMIT);
    json_t *notes = json_array();
    add_notification(notes, false, view->summary);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (topic == TOPIC_UNCHECKED) continue; // each is a result
        g_autoptr(GPtrArray) sentences = view_sentences(&view->sections[topic]);
        for (guint i = 0; i < sentences->len; i++)
            add_notification(notes, view->sections[topic].is_warning, sentences->pdata[i]);
    }
    view_free(view);
    if (sarif->results > RESULTS_MAX) {
        g_autofree char *cut =
            g_strdup_printf("Only the first %s of %s results are listed.", words_number(RESULTS_MAX).text,
                            words_number(sarif->results).text);
        add_notification(notes, true, cut);
    }
    return json_pack("{sbsiso}", "executionSuccessful", true, "exitCode", result->ruling.status,
                     "toolExecutionNotifications", notes);
}

void render_sarif(const struct result *result, G_GNUC_UNUSED const struct render_options *options,
                  FILE *out) {
    g_autoptr(GHashTable) locations = g_hash_table_new_full(NULL, NULL, NULL, free);
    struct sarif sarif = {out, result->judge->options.allow_unchecked, repository_new(), locations, 0};
    g_autofree char *tool = dump(describe_tool());
    fprintf(out, "{\"$schema\":\"%s\",\"version\":\"2.1.0\",\"runs\":[{\n\"tool\":%s,\n\"results\":[", SCHEMA,
            tool);
    ci_cases_visit(result, true, write_result, &sarif);
    g_autofree char *run = dump(describe_run(result, &sarif));
    fprintf(out, "\n],\n\"invocations\":[%s]}]}\n", run);
    repository_free(sarif.repository);
}
