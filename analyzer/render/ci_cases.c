#include "render/ci_cases.h"

#include "analysis/signature.h"
#include "render/words.h"
#include "symbols/plain_name.h"

#include <string.h>

struct walk {
    GHashTable *uses; // a key -> how many cases have had it
    ci_visitor *visit;
    void *data;
};

const char *ci_kind_name(enum ci_kind kind) {
    static const char *const names[CI_KIND_COUNT] = {
        [CI_LEAK] = "leak",
        [CI_DOUBLE_FREE] = "double-free",
        [CI_INVALID_FREE] = "invalid-free",
        [CI_FORBIDDEN_ALLOCATION] = "forbidden-allocation",
        [CI_UNCHECKED] = "unchecked",
    };
    return names[kind];
}

static char *unique_key(struct walk *walk, const char *id) {
    unsigned uses = GPOINTER_TO_UINT(g_hash_table_lookup(walk->uses, id)) + 1;
    g_hash_table_insert(walk->uses, g_strdup(id), GUINT_TO_POINTER(uses));
    return uses == 1 ? g_strdup(id) : g_strdup_printf("%s-%u", id, uses);
}

static void emit(struct walk *walk, struct ci_case ci_case, const char *id, const char *subject,
                 const char *message) {
    g_autofree char *key = unique_key(walk, id);
    g_autofree char *name = g_strdup_printf("%s %s in %s", ci_kind_name(ci_case.kind), key, subject);
    ci_case.key = key;
    ci_case.name = name;
    ci_case.message = message;
    walk->visit(&ci_case, walk->data);
}

static void emit_stack(struct walk *walk, struct ci_case ci_case, const char *id, const char *what) {
    const struct frame *frame = ci_case.stack->count ? ci_case.stack->frames[ci_case.stack->own] : NULL;
    g_autofree char *function = frame ? words_function(frame) : g_strdup("an unknown function");
    g_autofree char *where = words_hits(ci_case.hits);
    g_autofree char *message = g_strdup_printf("%s, from %s, in %s", what, function, where);
    const char *subject = frame && frame->function ? plain_name(frame->function) : NULL;
    ci_case.process = g_array_index(ci_case.hits, struct leak_hit, 0).process;
    emit(walk, ci_case, id, subject ? subject : frame ? frame->module->name : function, message);
}

static void emit_leak(struct walk *walk, const struct leak *leak) {
    g_autofree char *amount = words_leak(leak);
    g_autofree char *what = g_strconcat("Leak of ", amount, NULL);
    struct ci_case ci_case = {CI_LEAK, leak->verdict, .stack = &leak->site->stack, .hits = leak->hits};
    emit_stack(walk, ci_case, leak->id, what);
}

static void emit_misuse(struct walk *walk, const struct misuse *misuse) {
    enum ci_kind kind = misuse->kind == LEAKS_DOUBLE_FREE    ? CI_DOUBLE_FREE
                        : misuse->kind == LEAKS_INVALID_FREE ? CI_INVALID_FREE
                                                             : CI_FORBIDDEN_ALLOCATION;
    g_autofree char *what =
        g_strdup_printf("%s, %s", words_misuse(misuse->kind), words_count(misuse->count, "time").text);
    what[0] = g_ascii_toupper(what[0]);
    struct ci_case ci_case = {kind, misuse->verdict, .stack = &misuse->site->stack, .hits = misuse->hits};
    emit_stack(walk, ci_case, misuse->site->id, what);
}

static void emit_unchecked(struct walk *walk, const struct process *process) {
    const char *program = basename(process->executable);
    g_autofree char *command = words_command(process);
    g_autofree char *outcome = words_outcome(process);
    g_autofree char *message = g_strdup_printf("Not checked: %s: %s", command, outcome);
    g_autofree char *id = g_strdup_printf("%08x", (unsigned)signature_hash_text(0, program));
    emit(walk, (struct ci_case){CI_UNCHECKED, .process = process}, id, program, message);
}

void ci_cases_visit(const struct result *result, bool new_only, ci_visitor *visit, void *data) {
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct walk walk = {uses, visit, data};
    for (unsigned i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = result->leaks->pdata[i];
        if (!new_only || leak->verdict.status == LEAK_NEW) emit_leak(&walk, leak);
    }
    for (unsigned i = 0; i < result->misuses->len; i++) {
        const struct misuse *misuse = result->misuses->pdata[i];
        if (!new_only || misuse->verdict.status == LEAK_NEW) emit_misuse(&walk, misuse);
    }
    for (unsigned i = 0; i < result->unchecked->len; i++) emit_unchecked(&walk, result->unchecked->pdata[i]);
}
