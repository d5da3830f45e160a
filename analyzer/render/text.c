// The report for people: what needs attention first, notes after it, the verdict last.
#include "render/render.h"
#include "render/suppression_rule.h"
#include "render/text_notes.h"
#include "render/words.h"

enum { HEADING_WIDTH = 67, PARTS_SHOWN = 3, COMMANDS_SHOWN = 8 };

static guint at_most(const struct text_report *report, guint count, guint most) {
    return report->options->show_all ? count : MIN(count, most);
}

// The distinct commands of a finding, if it is not obvious which they are.
static void print_commands(const struct text_report *report, const GArray *hits) {
    if (report->result->recording->processes->len == 1) return;
    const struct terminal *terminal = &report->terminal;
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    g_autoptr(GHashTable) times = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (guint i = 0; i < hits->len; i++) {
        const struct process *process = g_array_index(hits, struct leak_hit, i).process;
        gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(times, process->command));
        if (count == 0) g_ptr_array_add(distinct, (struct process *)process);
        g_hash_table_insert(times, process->command, GSIZE_TO_POINTER(count + 1));
    }
    guint shown = at_most(report, distinct->len, COMMANDS_SHOWN);
    for (guint i = 0; i < shown; i++) {
        const struct process *process = distinct->pdata[i];
        g_autofree char *command = words_short_command(process);
        gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(times, process->command));
        terminal_put(terminal, STYLE_DIM, "  in ");
        terminal_put(terminal, STYLE_PLAIN, command);
        if (count > 1) terminal_print(terminal, STYLE_DIM, "  (%s)", words_count(count, "time").text);
        terminal_end_line(terminal);
    }
    if (shown < distinct->len)
        text_line(report, STYLE_DIM, "  and in %s", words_count(distinct->len - shown, "more command").text);
}

static void print_caveat(const struct text_report *report, const GArray *hits) {
    // One complete scan that found the leak settles it.
    for (guint i = 0; i < hits->len; i++)
        if (!g_array_index(hits, struct leak_hit, i).process->header.gaps) return;
    g_autofree char *gaps = words_gaps(g_array_index(hits, struct leak_hit, 0).process);
    text_line(report, STYLE_WARNING, "  this may be no leak, as the scan was incomplete: %s", gaps);
}

struct origin {
    char *name;
    struct leaks_amount amount;
};

static void origin_free(void *origin) {
    g_free(((struct origin *)origin)->name);
    g_free(origin);
}

static int largest_origin_first(const void *a, const void *b) {
    uint64_t left = (*(struct origin *const *)a)->amount.bytes;
    uint64_t right = (*(struct origin *const *)b)->amount.bytes;
    return (left < right) - (left > right);
}

// Only one frame of each part is shown, so parts that agree in it are added up.
static void print_parts(const struct text_report *report, const GArray *parts) {
    if (parts->len == 0) return;
    g_autoptr(GPtrArray) origins = g_ptr_array_new_with_free_func(origin_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < parts->len; i++) {
        const struct leak_part *part = &g_array_index(parts, struct leak_part, i);
        g_autofree char *name = words_origin(&part->site->stack);
        struct origin *origin = g_hash_table_lookup(by_name, name);
        if (!origin) {
            origin = g_new0(struct origin, 1);
            origin->name = g_steal_pointer(&name);
            g_hash_table_insert(by_name, origin->name, origin);
            g_ptr_array_add(origins, origin);
        }
        amount_add(&origin->amount, part->amount);
    }
    g_ptr_array_sort(origins, largest_origin_first);
    guint shown = at_most(report, origins->len, PARTS_SHOWN);
    for (guint i = 0; i < shown; i++) {
        const struct origin *origin = origins->pdata[i];
        text_line(report, STYLE_DIM, "  with %s from %s", words_amount(origin->amount).text, origin->name);
    }
    if (shown < origins->len)
        text_line(report, STYLE_DIM, "  and blocks from %s",
                  words_count(origins->len - shown, "more place").text);
}

static void print_heading(const struct text_report *report, const char *label, enum style style,
                          const char *id, const struct site *site, const char *what, const GArray *hits) {
    const struct terminal *terminal = &report->terminal;
    size_t used = terminal_put(terminal, style, label);
    used += terminal_print(terminal, STYLE_PLAIN, " %s  ", id);
    used += terminal_put(terminal, STYLE_BOLD, what);
    if (hits) {
        g_autofree char *who = words_hits(hits);
        terminal_pad(terminal, used, HEADING_WIDTH);
        terminal_put(terminal, STYLE_PLAIN, who);
    }
    terminal_end_line(terminal);
    terminal_print_stack(terminal, report->result->symbolizer, &site->stack);
}

static void print_leak(const struct text_report *report, const struct leak *leak) {
    static const char *const labels[] = {"LEAK", "KNOWN", "SUPPRESSED", "OUT OF SCOPE"};
    bool is_new = leak->verdict.status == LEAK_NEW;
    g_autofree char *what = words_leak(leak);
    print_heading(report, labels[leak->verdict.status], is_new ? STYLE_BAD : STYLE_DIM, leak->id, leak->site,
                  what, leak->hits);
    print_parts(report, leak->parts);
    print_commands(report, leak->hits);
    print_caveat(report, leak->hits);
    if (leak->verdict.match.entry && report->options->show_all) {
        g_autofree char *match = words_match(&leak->verdict.match);
        text_line(report, STYLE_DIM, "  %s", match);
    }
    if (is_new && report->options->gen_suppressions) {
        g_autofree char *rule = suppression_rule_for(&leak->site->stack, leak->id);
        fputs(rule, report->terminal.out);
    }
    terminal_end_line(&report->terminal);
}

static void print_leaks(const struct text_report *report) {
    const struct result *result = report->result;
    uint64_t count = report->options->show_all ? result->leaks->len : result->totals[LEAK_NEW].leaks;
    uint64_t shown = report->options->gen_suppressions ? count : text_limit(report, count);
    struct leaks_amount rest = {0};
    for (uint64_t i = 0; i < count; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        if (i < shown)
            print_leak(report, leak);
        else
            amount_add(&rest, leak->total);
    }
    if (shown == count) return;
    text_line(report, STYLE_BOLD, "... and %s, %s (--all shows them)",
              words_count(count - shown, "smaller leak").text, words_amount(rest).text);
    terminal_end_line(&report->terminal);
}

static void print_misuses(const struct text_report *report) {
    const struct result *result = report->result;
    uint64_t count = report->options->show_all ? result->misuses->len : result->new_misuses;
    uint64_t shown = text_limit(report, count);
    for (uint64_t i = 0; i < shown; i++) {
        const struct misuse *misuse = result->misuses->pdata[i];
        bool is_new = misuse->verdict.status == LEAK_NEW;
        g_autofree char *what =
            g_strdup_printf("%s, %s%s%s", words_misuse(misuse->kind), words_count(misuse->count, "time").text,
                            is_new ? "" : ", ", is_new ? "" : leak_status_name(misuse->verdict.status));
        print_heading(report, "MISUSE", is_new ? STYLE_BAD : STYLE_DIM, misuse->site->id, misuse->site, what,
                      misuse->hits);
        print_commands(report, misuse->hits);
        terminal_end_line(&report->terminal);
    }
    if (text_more(report, count - shown, "more misuse")) terminal_end_line(&report->terminal);
}

static char *describe_reclaimed(const struct site *site) {
    return g_strdup(words_amount(site->reclaimed).text);
}

static char *describe_reachable(const struct site *site) {
    return g_strdup(words_amount(site->reachable).text);
}

static char *describe_temporaries(const struct site *site) {
    return g_strdup_printf("%s of %s freed almost at once, %s on average",
                           words_number(site->temporaries.blocks).text,
                           words_count(site->allocations, "block").text,
                           words_bytes(site->temporaries.bytes / site->temporaries.blocks).text);
}

static void print_sites(const struct text_report *report, const char *label, const GPtrArray *sites,
                        char *describe(const struct site *site)) {
    uint64_t shown = text_limit(report, sites->len);
    for (uint64_t i = 0; i < shown; i++) {
        const struct site *site = sites->pdata[i];
        g_autofree char *what = describe(site);
        print_heading(report, label, STYLE_WARNING, site->id, site, what, NULL);
        terminal_end_line(&report->terminal);
    }
    if (text_more(report, sites->len - shown, "more site")) terminal_end_line(&report->terminal);
}

static void print_unchecked(const struct text_report *report, const struct section *unchecked) {
    const struct terminal *terminal = &report->terminal;
    for (guint i = 0; i < unchecked->lines->len; i++) {
        terminal_put(terminal, STYLE_WARNING, "NOT CHECKED");
        text_line(report, STYLE_PLAIN, "  %s", (const char *)unchecked->lines->pdata[i]);
    }
    text_more(report, unchecked->left_out, unchecked->noun);
    if (unchecked->lines->len) terminal_end_line(terminal);
}

void render_text(const struct result *result, const struct render_options *options, FILE *out) {
    if (options->quiet && !view_needs_attention(result)) return;
    struct text_report report = {result, options, {out, options->colour}};
    print_leaks(&report);
    print_misuses(&report);
    print_sites(&report, "RECLAIMED", result->reclaimed, describe_reclaimed);
    print_sites(&report, "TEMPORARY", result->temporaries, describe_temporaries);
    if (options->show_reachable) {
        g_autoptr(GPtrArray) sites = result_reachable_sites(result);
        print_sites(&report, "REACHABLE", sites, describe_reachable);
    }
    struct view *view = view_new(result, options->limit);
    print_unchecked(&report, &view->sections[TOPIC_UNCHECKED]);
    // A process that reports on its own is quiet, and sees only its share of the entries and the tools.
    text_notes_print(&report, view,
                     options->quiet ? TEXT_TOPICS & ~(TOPIC(STALE) | TOPIC(ONLY_HINT)) : TEXT_TOPICS);
    text_line(&report, text_style(view->tone), "leaksweep: %s", view->summary);
    view_free(view);
}
