#include "render/json.h"

#include "render/view.h"

#include <inttypes.h>

enum { REPORT_VERSION = 1 };

json_t *json_text(const char *text) {
    if (!text) return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_take_text(char *text) {
    json_t *value = json_text(text);
    g_free(text);
    return value;
}

json_int_t json_count(uint64_t value) {
    return (json_int_t)MIN(value, INT64_MAX);
}

json_t *json_amount(struct leaks_amount amount) {
    return json_pack("{sI sI}", "blocks", json_count(amount.blocks), "bytes", json_count(amount.bytes));
}

json_t *json_frame(const struct frame *frame) {
    return json_pack("{so so so so so sb sb}", "function", json_text(frame->function), "file",
                     json_text(frame->file), "line", frame->line ? json_integer(frame->line) : json_null(),
                     "module", json_text(frame->module->name), "offset",
                     json_sprintf("0x%" PRIx64, frame->address), "inlined", frame->is_inlined, "own",
                     frame->is_own);
}

json_t *json_stack(const struct stack *stack) {
    json_t *frames = json_array();
    for (uint32_t i = 0; i < stack->count; i++) json_array_append_new(frames, json_frame(stack->frames[i]));
    return frames;
}

json_t *json_verdict(const struct result *result) {
    static const char *const tones[] = {[TONE_GOOD] = "good", [TONE_WARNING] = "warning", [TONE_BAD] = "bad"};
    struct view *view = view_new(result, VIEW_USUAL_LIMIT);
    json_t *notes = json_array();
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        g_autoptr(GPtrArray) sentences = view_sentences(&view->sections[topic]);
        for (guint i = 0; i < sentences->len; i++)
            json_array_append_new(notes, json_text(sentences->pdata[i]));
    }
    json_t *verdict =
        json_pack("{si ss so so so}", "exit_status", result->ruling.status, "tone", tones[view->tone],
                  "headline", json_text(view->headline), "summary", json_text(view->summary), "notes", notes);
    view_free(view);
    return verdict;
}

void json_print(json_t *document, FILE *out) {
    json_dumpf(document, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(document);
}

static int put_bytes(const char *bytes, size_t size, void *out) {
    fwrite_unlocked(bytes, 1, size, out);
    return 0;
}

// Prints an object's members without its braces, and drops the reference.
static void put_members(const struct json_stream *stream, json_t *object) {
    json_dump_callback(object, put_bytes, stream->out, JSON_EMBED);
    json_decref(object);
}

void json_stream_open(struct json_stream *stream, FILE *out, json_t *members) {
    *stream = (struct json_stream){.out = out, .frames = g_hash_table_new_full(NULL, NULL, NULL, free)};
    fprintf(out, "{\"version\": %d, ", REPORT_VERSION);
    put_members(stream, members);
}

void json_stream_close(struct json_stream *stream) {
    fputs("}\n", stream->out);
    g_hash_table_unref(stream->frames);
}

void json_stream_open_list(struct json_stream *stream, const char *name) {
    fprintf(stream->out, ",\n \"%s\": [", name);
    stream->is_first = true;
}

void json_stream_close_list(const struct json_stream *stream) {
    fputc(']', stream->out);
}

static void put_stack(const struct json_stream *stream, const struct stack *stack) {
    fprintf(stream->out, ", \"allocator\": \"%s\", \"truncated\": %s, \"stack\": [",
            stack_allocator_symbol(stack), stack->truncated ? "true" : "false");
    for (uint32_t i = 0; i < stack->count; i++) {
        char *text = g_hash_table_lookup(stream->frames, stack->frames[i]);
        if (!text) {
            json_t *frame = json_frame(stack->frames[i]);
            text = json_dumps(frame, 0);
            json_decref(frame);
            g_hash_table_insert(stream->frames, (struct frame *)stack->frames[i], text);
        }
        if (i > 0) fputs_unlocked(", ", stream->out);
        fputs_unlocked(text, stream->out);
    }
    fputc(']', stream->out);
}

void json_stream_put(struct json_stream *stream, json_t *members, const struct stack *stack) {
    fputs_unlocked(stream->is_first ? "\n  {" : ",\n  {", stream->out);
    stream->is_first = false;
    put_members(stream, members);
    if (stack) put_stack(stream, stack);
    fputc('}', stream->out);
}
