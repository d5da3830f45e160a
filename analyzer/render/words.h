// The phrases that all formats share. What they return is not escaped.
#pragma once

#include "analysis/result.h"

// Returned by value, so that words_bytes(n).text can be an argument of printf.
struct words {
    char text[96];
};

struct words words_number(uint64_t number);                 // "10,412"
struct words words_count(uint64_t count, const char *noun); // "1 block", "2 processes"
struct words words_bytes(uint64_t bytes);                   // "212 B", "1.5 MiB"
struct words words_amount(struct leaks_amount amount);      // "212 B in 5 blocks"

// The caller frees these.
char *words_leak(const struct leak *leak);                // "212 B in 5 blocks: a cycle of 3, holding 2 more"
char *words_function(const struct frame *frame);          // "ring_new", or "app+0x11a3"
char *words_place(const struct frame *frame);             // "src/ring.c:12", or "libfoo.so.1"
char *words_origin(const struct stack *stack);            // "ring_new (src/ring.c:12)"
char *words_quote(const char *word);                      // for a shell, if it needs it
char *words_command(const struct process *process);       // "sort -rn 'my file'"
char *words_short_command(const struct process *process); // the same, cut off if it is long
char *words_process(const struct process *process);       // "app (pid 812)"
char *words_hits(const GArray *hits);                     // "app (pid 812)", "12 processes"
char *words_outcome(const struct process *process);       // "crashed with SIGSEGV", "exited 0"
char *words_gaps(const struct process *process);          // "a thread did not stop", or NULL
char *words_unchecked(const struct process *process);     // "app (pid 812) is statically linked: ./app -v"
char *words_match(const struct match *match);             // "matches entry a41f09c2: the same addresses"
char *words_summary(const struct result *result);         // "1 new leak, 212 B in 5 blocks; ..."

const char *words_misuse(enum leaks_misuse_kind kind);  // "double free"
const char *words_match_name(enum match_reason reason); // "any-caller"
