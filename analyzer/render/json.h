// The pieces of which all JSON output is made. Each returns a new reference.
#pragma once

#include "analysis/result.h"

#include <jansson.h>

// Bytes that are not UTF-8 become U+FFFD. NULL gives null.
json_t *json_text(const char *text);
json_t *json_take_text(char *text); // and frees it
json_t *json_amount(struct leaks_amount amount);
json_t *json_frame(const struct frame *frame);
json_t *json_stack(const struct stack *stack);
json_t *json_verdict(const struct result *result); // its view and its exit status

// Prints it and a newline, and drops the reference.
void json_print(json_t *document, FILE *out);

// For json_pack()'s "I".
json_int_t json_count(uint64_t value);

// A document with lists too long to hold: it is printed an entry to a line, and each frame is encoded once.
struct json_stream {
    FILE *out;
    GHashTable *frames; // their text
    bool is_first;      // in the open list
};

// Prints "version" and the members of the object, which has at least one, and drops the reference.
void json_stream_open(struct json_stream *stream, FILE *out, json_t *members);
void json_stream_close(struct json_stream *stream);

void json_stream_open_list(struct json_stream *stream, const char *name);
void json_stream_close_list(const struct json_stream *stream);
// An entry with the object's members, likewise, and with the stack unless that is NULL.
void json_stream_put(struct json_stream *stream, json_t *members, const struct stack *stack);
