#include "analysis/leak.h"

const char *leak_status_name(enum leak_status status) {
    static const char *const names[] = {"new", "known", "suppressed", "out-of-scope"};
    return names[status];
}

void leak_free(struct leak *leak) {
    g_array_unref(leak->hits);
    g_array_unref(leak->parts);
    g_free(leak);
}

void leak_hits_add(GArray *hits, const struct process *process, struct leaks_amount amount) {
    if (hits->len == 0 || g_array_index(hits, struct leak_hit, hits->len - 1).process != process) {
        struct leak_hit hit = {.process = process};
        g_array_append_val(hits, hit);
    }
    amount_add(&g_array_index(hits, struct leak_hit, hits->len - 1).amount, amount);
}
