// JUnit XML, for GitLab and Jenkins: a test case for each finding, and one for the command.
#include "render/ci_cases.h"
#include "render/render.h"
#include "render/terminal.h"
#include "render/view.h"
#include "render/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { COMMANDS_SHOWN = 5 };

struct junit {
    const struct result *result;
    bool allow_unchecked;
    FILE *out;
    // Users' text goes through a terminal in memory, which leaves it UTF-8 and free of control characters.
    struct terminal draft;
    char *draft_text;
    size_t draft_size;
};

static void write_draft(struct junit *junit) {
    fflush(junit->draft.out);
    char *end = junit->draft_text + junit->draft_size;
    // XML also forbids U+FFFE and U+FFFF. They become U+FFFD.
    for (char *at = junit->draft_text; (at = memmem(at, (size_t)(end - at), "\xef\xbf", 2)); at += 2)
        if (at[2] == '\xbe' || at[2] == '\xbf') at[2] = '\xbd';
    g_autofree char *escaped = g_markup_escape_text(junit->draft_text, (gssize)junit->draft_size);
    fputs(escaped, junit->out);
    rewind(junit->draft.out);
}

static void write_attribute(struct junit *junit, const char *name, const char *value) {
    fprintf(junit->out, " %s=\"", name);
    terminal_print(&junit->draft, STYLE_PLAIN, "%s", value);
    write_draft(junit);
    fputc('"', junit->out);
}

static void open_case(struct junit *junit, const char *kind, const char *name) {
    fprintf(junit->out, "    <testcase classname=\"leaksweep.%s\" time=\"0\"", kind);
    write_attribute(junit, "name", name);
}

static void draft_line(struct junit *junit, const char *label, const char *text) {
    terminal_print(&junit->draft, STYLE_PLAIN, "%s%s", label, text);
    terminal_end_line(&junit->draft);
}

// GitLab shows this text, and not the message.
static void draft_details(struct junit *junit, const struct ci_case *ci_case) {
    draft_line(junit, "", ci_case->message);
    if (!ci_case->stack) return;
    terminal_print_stack(&junit->draft, junit->result->symbolizer, ci_case->stack);
    for (unsigned i = 0; i < MIN(ci_case->hits->len, COMMANDS_SHOWN); i++) {
        g_autofree char *command = words_command(g_array_index(ci_case->hits, struct leak_hit, i).process);
        draft_line(junit, "command: ", command);
    }
}

static void write_skipped(struct junit *junit, const struct ci_case *ci_case) {
    const struct rule *rule = ci_case->verdict.rule;
    const char *status = ci_case->stack ? leak_status_name(ci_case->verdict.status) : "allowed";
    g_autofree char *message =
        g_strdup_printf("%s%s%s: %s", status, rule ? " by " : "", rule ? rule->name : "", ci_case->message);
    fputs("<skipped", junit->out);
    write_attribute(junit, "message", message);
    fputs("/>", junit->out);
}

static void write_case(const struct ci_case *ci_case, void *data) {
    struct junit *junit = data;
    const struct stack *stack = ci_case->stack;
    open_case(junit, ci_kind_name(ci_case->kind), ci_case->name);
    if (stack && stack->count && stack->frames[stack->own]->file)
        write_attribute(junit, "file", stack->frames[stack->own]->file);
    fputc('>', junit->out);
    if (stack ? ci_case->verdict.status != LEAK_NEW : junit->allow_unchecked) {
        write_skipped(junit, ci_case);
    } else {
        const char *element = stack ? "failure" : "error";
        fprintf(junit->out, "<%s type=\"%s\"", element, ci_kind_name(ci_case->kind));
        write_attribute(junit, "message", ci_case->message);
        fputc('>', junit->out);
        draft_details(junit, ci_case);
        write_draft(junit);
        fprintf(junit->out, "</%s>", element);
    }
    fputs("</testcase>\n", junit->out);
}

// Also keeps a clean run from being an empty suite, which Jenkins takes as a failure.
static void write_command_case(struct junit *junit) {
    uint32_t status = (uint32_t)junit->result->recording->run.status;
    open_case(junit, "run", "the command");
    fputc('>', junit->out);
    if (status)
        fprintf(junit->out, "<error type=\"run\" message=\"The command exited %" PRIu32 "\"/>", status);
    fputs("<system-out>", junit->out);
    struct view *view = view_new(junit->result, VIEW_USUAL_LIMIT);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (topic == TOPIC_UNCHECKED) continue; // each is a case
        g_autoptr(GPtrArray) sentences = view_sentences(&view->sections[topic]);
        for (guint i = 0; i < sentences->len; i++) draft_line(junit, "", sentences->pdata[i]);
    }
    draft_line(junit, "", view->summary);
    view_free(view);
    write_draft(junit);
    fputs("</system-out></testcase>\n", junit->out);
}

void render_junit(const struct result *result, G_GNUC_UNUSED const struct render_options *options,
                  FILE *out) {
    struct junit junit = {
        .result = result, .allow_unchecked = result->judge->options.allow_unchecked, .out = out};
    junit.draft.out = open_memstream(&junit.draft_text, &junit.draft_size);
    if (!junit.draft.out) g_error("out of memory");

    uint64_t tests = UINT64_C(1) + result->leaks->len + result->misuses->len + result->unchecked->len;
    uint64_t failures = result->totals[LEAK_NEW].leaks + result->new_misuses;
    uint64_t errors = junit.allow_unchecked ? 0 : result->unchecked->len;
    uint64_t skipped = tests - 1 - failures - errors;
    errors += result->recording->run.status != 0;
    g_autofree char *totals = g_strdup_printf("name=\"leaksweep\" tests=\"%" PRIu64 "\" failures=\"%" PRIu64
                                              "\" errors=\"%" PRIu64 "\"",
                                              tests, failures, errors);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
            "  <testsuite %s skipped=\"%" PRIu64 "\">\n",
            totals, totals, skipped);
    ci_cases_visit(result, false, write_case, &junit);
    write_command_case(&junit);
    fputs("  </testsuite>\n</testsuites>\n", out);
    fclose(junit.draft.out);
    free(junit.draft_text);
}
