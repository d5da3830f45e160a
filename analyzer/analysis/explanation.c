#include "analysis/explanation.h"

bool explanation_is_possible(const struct recording *recording) {
    for (guint i = 0; i < recording->processes->len; i++)
        if (recording_process(recording, i)->nodes) return true;
    return false;
}

// A leak may have an id that no site has, where one function has several.
static const char *site_id_for(const struct result *result, const char *id) {
    for (guint i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = g_ptr_array_index(result->leaks, i);
        if (g_ascii_strcasecmp(leak->id, id) == 0) return leak->site->id;
    }
    return id;
}

static bool find_site(struct explanation *explanation, const char *id, GError **error) {
    const char *site_id = site_id_for(explanation->result, id);
    const GPtrArray *sites = result_all_sites(explanation->result);
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = g_ptr_array_index(sites, i);
        if (g_ascii_strcasecmp(site->id, site_id) != 0) continue;
        amount_add(&explanation->lost, site->lost);
        if (!explanation->site || site->reachable.bytes > explanation->site->reachable.bytes)
            explanation->site = site;
    }
    if (!explanation->site)
        return failure_set(error, "no site has the id '%s'; without an id, `why` lists the largest", id);
    explanation->id = explanation->site->id;
    return true;
}

static gint compare_largest_first(gconstpointer a, gconstpointer b) {
    uint64_t x = (*(const struct holdings *const *)a)->total.bytes;
    uint64_t y = (*(const struct holdings *const *)b)->total.bytes;
    return (x < y) - (x > y);
}

static void free_holdings(gpointer holdings) {
    holdings_free(holdings);
}

bool explanation_find(struct explanation *explanation, const struct result *result, const char *id,
                      GError **error) {
    *explanation =
        (struct explanation){.result = result, .holdings = g_ptr_array_new_with_free_func(free_holdings)};
    if (id && !find_site(explanation, id, error)) return false;

    for (guint i = 0; i < result->recording->processes->len; i++) {
        const struct process *process = recording_process(result->recording, i);
        if (!process->nodes) continue;
        struct holdings *holdings = holdings_new(result, process, error);
        if (!holdings) return false;
        if (id)
            holdings_find_paths(holdings, explanation->id, NULL);
        else
            holdings_find_largest(holdings);
        if (holdings->total.blocks)
            g_ptr_array_add(explanation->holdings, holdings);
        else
            holdings_free(holdings);
    }
    g_ptr_array_sort(explanation->holdings, compare_largest_first);
    return true;
}

void explanation_clear(struct explanation *explanation) {
    g_clear_pointer(&explanation->holdings, g_ptr_array_unref);
}
