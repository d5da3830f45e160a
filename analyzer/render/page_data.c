#include "render/page_data.h"

#include "analysis/origin.h"
#include "read/progress.h"
#include "render/explaining.h"
#include "render/json.h"
#include "render/page_verdict.h"
#include "render/words.h"

#include <inttypes.h>

enum { PARTS_SHOWN = 10, PROCESSES_WITH_HOLDERS = 20, HOLDERS_SHOWN = 15, RISES_SHOWN = 200 };

struct page {
    const struct result *result;
    FILE *out;
    GPtrArray *frames;        // const struct frame *, in the order of first use
    GHashTable *frame_number; // the index there, plus one
    const char *separator;    // before the next row
};

static int write_escaped(const char *json, size_t size, void *out) {
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs_unlocked("\\u003c", out);
        else
            fputc_unlocked(json[i], out);
    }
    return 0;
}

// Drops the reference.
static void write_value(const struct page *page, json_t *value) {
    json_dump_callback(value, write_escaped, page->out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

static void open_table(struct page *page, const char *name) {
    fprintf(page->out, ",\n\"%s\":[", name);
    page->separator = "";
}

static void begin_row(struct page *page) {
    fputs(page->separator, page->out);
    page->separator = ",\n";
}

static void write_row(struct page *page, json_t *row) {
    begin_row(page);
    write_value(page, row);
}

static void close_table(const struct page *page) {
    fputc(']', page->out);
}

// Three cells: the frames, the one to point at, and whether there were more.
static void write_stack(const struct page *page, const struct stack *stack) {
    fputc('[', page->out);
    for (uint32_t i = 0; i < stack->shown; i++) {
        gpointer frame = (gpointer)stack->frames[i];
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(page->frame_number, frame));
        if (number == 0) {
            g_ptr_array_add(page->frames, frame);
            number = page->frames->len;
            g_hash_table_insert(page->frame_number, frame, GUINT_TO_POINTER(number));
        }
        fprintf(page->out, i ? ",%u" : "%u", number - 1);
    }
    fprintf(page->out, "],%" PRIu32 ",%d", origin_index(stack),
            stack->truncated && stack->shown == stack->count);
}

static void write_sites(struct page *page) {
    const GPtrArray *sites = result_all_sites(page->result);
    open_table(page, "sites");
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = g_ptr_array_index(sites, i);
        progress_show("Writing the page", i, sites->len);
        begin_row(page);
        fprintf(page->out, "[\"%s\",", site->id);
        write_stack(page, &site->stack);
        fprintf(page->out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", site_ever_lost(site).bytes,
                site->reachable.bytes, site->reachable.blocks);
    }
    close_table(page);
    progress_clear();
}

static void write_frames(struct page *page) {
    open_table(page, "frames");
    for (guint i = 0; i < page->frames->len; i++) {
        const struct frame *frame = g_ptr_array_index(page->frames, i);
        const char *source = frame->is_own ? symbolizer_source_line(page->result->symbolizer, frame) : NULL;
        write_row(page, json_pack("[o o i i o]", json_take_text(words_function(frame)),
                                  json_take_text(words_place(frame)), frame->is_own, frame->is_inlined,
                                  json_text(source)));
    }
    close_table(page);
}

// Frees `description`. `hits` and `parts` may be NULL.
static void write_entry(struct page *page, const char *kind, const char *id, const struct site *site,
                        struct leaks_amount amount, char *description, const GArray *hits,
                        const GArray *parts) {
    json_t *held = json_array();
    for (guint i = 0; parts && i < MIN(parts->len, PARTS_SHOWN); i++) {
        const struct leak_part *part = &g_array_index(parts, struct leak_part, i);
        json_array_append_new(held,
                              json_pack("[i s]", (int)part->site->index, words_amount(part->amount).text));
    }
    write_row(page, json_pack("[s s i I I o o o]", kind, id, (int)site->index, json_count(amount.bytes),
                              json_count(amount.blocks), json_take_text(description),
                              json_take_text(hits ? words_hits(hits) : NULL), held));
}

static void write_entries(struct page *page) {
    const struct result *result = page->result;
    open_table(page, "entries");
    for (guint i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = g_ptr_array_index(result->leaks, i);
        write_entry(page, leak_status_name(leak->verdict.status), leak->id, leak->site, leak->total,
                    words_leak(leak), leak->hits, leak->parts);
    }
    for (guint i = 0; i < result->new_misuses; i++) {
        const struct misuse *misuse = g_ptr_array_index(result->misuses, i);
        write_entry(page, "misuse", misuse->site->id, misuse->site, (struct leaks_amount){misuse->count, 0},
                    g_strdup(words_misuse(misuse->kind)), misuse->hits, NULL);
    }
    for (guint i = 0; i < result->reclaimed->len; i++) {
        const struct site *site = g_ptr_array_index(result->reclaimed, i);
        write_entry(page, "reclaimed", site->id, site, site->reclaimed, NULL, NULL, NULL);
    }
    close_table(page);
}

// A graph that is too large for `why` leaves the page without holders.
static void write_holders(struct page *page) {
    struct explanation explanation;
    explanation_find(&explanation, page->result, NULL, NULL);
    open_table(page, "holders");
    for (guint i = 0; i < MIN(explanation.holdings->len, PROCESSES_WITH_HOLDERS); i++)
        write_row(page,
                  explanation_json_of_holders(g_ptr_array_index(explanation.holdings, i), HOLDERS_SHOWN));
    close_table(page);
    explanation_clear(&explanation);
}

static void write_timeline(struct page *page, const struct timeline *timeline) {
    fputs(",\n\"watch\":", page->out);
    write_value(page, timeline_json(timeline, RISES_SHOWN));
    open_table(page, "rise_stacks");
    for (guint i = 0; i < MIN(timeline->rises->len, RISES_SHOWN); i++) {
        begin_row(page);
        fputc('[', page->out);
        write_stack(page, &rise_series(g_ptr_array_index(timeline->rises, i), 0)->stack);
        fputc(']', page->out);
    }
    close_table(page);
}

void page_data_write(const struct result *result, FILE *out) {
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GHashTable) frame_number = g_hash_table_new(NULL, NULL);
    struct page page = {.result = result, .out = out, .frames = frames, .frame_number = frame_number};
    result_all_sites(result); // the verdict tells of modules without symbols, which this finds
    fputs("{\"verdict\":", out);
    write_value(&page, page_verdict(result));
    write_sites(&page);
    write_entries(&page);
    write_holders(&page);
    if (result->sequel.timeline) write_timeline(&page, result->sequel.timeline);
    write_frames(&page);
    fputc('}', out);
}
