#include "analysis/folding.h"

#include "analysis/leak_id.h"

// Lists of indices, all in one array: list i runs from items[first[i]] to before items[first[i + 1]].
struct lists {
    uint32_t *first;
    uint32_t *items;
};

// What tells one leak from another.
struct identity {
    const struct site *site;
    enum leak_status status;
    const struct rule *rule;
    uint32_t index; // of the leak
};

// A group at which a leak starts.
struct start {
    uint32_t leak;
    uint32_t group;
    uint32_t cycles; // on one group of each head
    bool in_cycle;
};

struct folded_process {
    const struct process *process;
    struct lists held; // by holder
    GArray *starts;
};

struct folding {
    struct symbolizer *symbolizer;
    struct site_table *sites;
    struct screening *screening;
    GPtrArray *identities;
    GHashTable *known; // the same, as a set
    GArray *processes; // struct folded_process: those with lost blocks
};

// Lists the `held` of each pair under its `holder`, which is below `count`.
static struct lists lists_new(const struct leaks_group_edge *pairs, size_t pair_count, size_t count) {
    struct lists lists = {g_new0(uint32_t, count + 2), g_new(uint32_t, pair_count)};
    for (size_t i = 0; i < pair_count; i++) lists.first[(size_t)pairs[i].holder + 2]++;
    for (size_t i = 2; i < count + 2; i++) lists.first[i] += lists.first[i - 1];
    for (size_t i = 0; i < pair_count; i++) lists.items[lists.first[pairs[i].holder + 1]++] = pairs[i].held;
    return lists;
}

static void lists_free(struct lists lists) {
    g_free(lists.first);
    g_free(lists.items);
}

static const struct site *site_of(const struct folding *folding, const struct process *process,
                                  uint32_t group) {
    return site_table_get(folding->sites, process, process->groups[group].site);
}

// Gives `leak` all that `group` holds and that has no owner yet. `pending` has room for every group.
static void claim_held(const struct folded_process *folded, uint32_t group, uint32_t leak, uint32_t *owners,
                       uint32_t *pending) {
    size_t count = 0;
    pending[count++] = group;
    while (count > 0) {
        uint32_t holder = pending[--count];
        for (uint32_t i = folded->held.first[holder]; i < folded->held.first[holder + 1]; i++) {
            uint32_t held = folded->held.items[i];
            if (owners[held] != LEAKS_NONE) continue;
            owners[held] = leak;
            pending[count++] = held;
        }
    }
}

// Returns the leak of each group, or LEAKS_NONE; earlier starts come first. The caller frees the array.
static uint32_t *find_owners(const struct folded_process *folded, const GArray *in_order) {
    size_t count = folded->process->group_count;
    uint32_t *owners = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++) owners[i] = LEAKS_NONE;
    uint32_t *pending = g_new(uint32_t, count);
    const struct start *starts = (const void *)in_order->data;
    for (guint i = 0; i < in_order->len; i++) owners[starts[i].group] = starts[i].leak;
    for (guint i = 0; i < in_order->len; i++)
        claim_held(folded, starts[i].group, starts[i].leak, owners, pending);
    g_free(pending);
    return owners;
}

// ---- Where leaks start ----

static guint identity_hash(gconstpointer identity) {
    return stack_hash(&((const struct identity *)identity)->site->stack);
}

static gboolean identity_equal(gconstpointer a, gconstpointer b) {
    const struct identity *left = a;
    const struct identity *right = b;
    return left->status == right->status && left->rule == right->rule &&
           (left->site == right->site || stack_equal(&left->site->stack, &right->site->stack));
}

static uint32_t leak_for(struct folding *folding, const struct site *site, struct verdict verdict) {
    struct identity key = {site, verdict.status, verdict.rule, folding->identities->len};
    struct identity *identity = g_hash_table_lookup(folding->known, &key);
    if (identity) return identity->index;
    identity = g_new(struct identity, 1);
    *identity = key;
    g_hash_table_add(folding->known, identity);
    g_ptr_array_add(folding->identities, identity);
    return key.index;
}

static int by_site(const void *a, const void *b) {
    return leak_id_compare_sites(*(const struct site *const *)a, *(const struct site *const *)b);
}

static uint32_t start_leak(struct folding *folding, struct folded_process *folded, const uint32_t *groups,
                           uint32_t count) {
    const struct process *process = folded->process;
    g_autofree const struct site **sites = g_new(const struct site *, count);
    uint32_t cycles = 0;
    for (uint32_t i = 0; i < count; i++) {
        sites[i] = site_of(folding, process, groups[i]);
        cycles = MAX(cycles, process->groups[groups[i]].cycles);
    }
    qsort((void *)sites, count, sizeof *sites, by_site);
    uint32_t leak = leak_for(folding, sites[0], screening_leak(folding->screening, process, sites, count));
    for (uint32_t i = 0; i < count; i++) {
        struct start start = {leak, groups[i], i == 0 ? cycles : 0, cycles > 0};
        g_array_append_val(folded->starts, start);
    }
    return leak;
}

static void start_heads(struct folding *folding, struct folded_process *folded) {
    const struct process *process = folded->process;
    struct leaks_group_edge *pairs = g_new(struct leaks_group_edge, process->group_count);
    size_t count = 0;
    for (uint32_t i = 0; i < process->group_count; i++)
        if (process->groups[i].head != LEAKS_NONE)
            pairs[count++] = (struct leaks_group_edge){process->groups[i].head, i};
    struct lists members = lists_new(pairs, count, process->group_count);
    g_free(pairs);
    for (size_t head = 0; head < process->group_count; head++) {
        uint32_t size = members.first[head + 1] - members.first[head];
        if (size > 0) start_leak(folding, folded, &members.items[members.first[head]], size);
    }
    lists_free(members);
}

static void start_suppressed_held(struct folding *folding, struct folded_process *folded) {
    const struct process *process = folded->process;
    if (!screening_has_rules(folding->screening, process)) return;
    for (uint32_t i = 0; i < process->group_count; i++) {
        if (process->groups[i].head != LEAKS_NONE) continue;
        const struct site *site = site_of(folding, process, i);
        struct verdict verdict = screening_held(folding->screening, process, site);
        if (verdict.status != LEAK_SUPPRESSED) continue;
        struct start start = {.leak = leak_for(folding, site, verdict), .group = i};
        g_array_append_val(folded->starts, start);
    }
}

// A group that claims to be held, but by nothing, is no less lost.
static void start_orphans(struct folding *folding, struct folded_process *folded) {
    uint32_t *owners = find_owners(folded, folded->starts);
    uint32_t *pending = g_new(uint32_t, folded->process->group_count);
    for (uint32_t group = 0; group < folded->process->group_count; group++) {
        if (owners[group] != LEAKS_NONE) continue;
        owners[group] = start_leak(folding, folded, &group, 1);
        claim_held(folded, group, owners[group], owners, pending);
    }
    g_free(pending);
    g_free(owners);
}

struct folding *folding_new(const struct recording *recording, struct symbolizer *symbolizer,
                            struct site_table *sites, struct screening *screening) {
    struct folding *folding = g_new(struct folding, 1);
    *folding = (struct folding){symbolizer,
                                sites,
                                screening,
                                g_ptr_array_new_with_free_func(g_free),
                                g_hash_table_new(identity_hash, identity_equal),
                                g_array_new(false, false, sizeof(struct folded_process))};
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (process->group_count == 0) continue;
        struct folded_process folded = {
            process, lists_new(process->group_edges, process->group_edge_count, process->group_count),
            g_array_new(false, false, sizeof(struct start))};
        start_heads(folding, &folded);
        start_suppressed_held(folding, &folded);
        start_orphans(folding, &folded);
        g_array_append_val(folding->processes, folded);
    }
    return folding;
}

void folding_free(struct folding *folding) {
    for (guint i = 0; i < folding->processes->len; i++) {
        struct folded_process *folded = &g_array_index(folding->processes, struct folded_process, i);
        lists_free(folded->held);
        g_array_unref(folded->starts);
    }
    g_array_unref(folding->processes);
    g_hash_table_unref(folding->known);
    g_ptr_array_unref(folding->identities);
    g_free(folding);
}

// ---- What each leak holds ----

static int by_precedence(const void *a, const void *b, void *leaks) {
    const struct leak *left = ((struct leak **)leaks)[((const struct start *)a)->leak];
    const struct leak *right = ((struct leak **)leaks)[((const struct start *)b)->leak];
    if (left->verdict.status != right->verdict.status)
        return left->verdict.status < right->verdict.status ? -1 : 1;
    return left == right ? 0 : leak_id_compare_sites(left->site, right->site);
}

static void add_part(struct leak *leak, const struct site *site, struct leaks_amount amount,
                     bool is_in_cycle) {
    struct leak_part part = {site, amount, is_in_cycle};
    g_array_append_val(leak->parts, part);
}

static void count_process(const struct folding *folding, const struct folded_process *folded,
                          struct leak **leaks) {
    const struct process *process = folded->process;
    g_autoptr(GArray) starts = g_array_copy(folded->starts);
    if (process->group_edge_count > 0) g_array_sort_with_data(starts, by_precedence, (void *)leaks);
    uint32_t *owners = find_owners(folded, starts);
    for (uint32_t i = 0; i < process->group_count; i++) {
        g_assert(owners[i] != LEAKS_NONE);
        amount_add(&leaks[owners[i]]->total, process->groups[i].lost);
        leak_hits_add(leaks[owners[i]]->hits, process, process->groups[i].lost);
    }
    for (guint i = 0; i < starts->len; i++) {
        const struct start *start = &g_array_index(starts, struct start, i);
        const struct leaks_group *group = &process->groups[start->group];
        const struct site *site = site_of(folding, process, start->group);
        struct leak *leak = leaks[start->leak];
        amount_add(&leak->direct, group->lost);
        leak->cycles += start->cycles;
        if (start->in_cycle) leak->cycle_blocks += group->lost.blocks;
        if (site != leak->site && !stack_equal(&site->stack, &leak->site->stack))
            add_part(leak, site, group->lost, start->in_cycle);
        else if (!leak->class_name)
            leak->class_name = symbolizer_class(folding->symbolizer, process, group->type);
        owners[start->group] = LEAKS_NONE;
    }
    for (uint32_t i = 0; i < process->group_count; i++)
        if (owners[i] != LEAKS_NONE)
            add_part(leaks[owners[i]], site_of(folding, process, i), process->groups[i].lost, false);
    g_free(owners);
}

static int parts_by_site(const void *a, const void *b) {
    uint32_t left = ((const struct leak_part *)a)->site->index;
    uint32_t right = ((const struct leak_part *)b)->site->index;
    return (left > right) - (left < right);
}

static int parts_by_size(const void *a, const void *b) {
    const struct leak_part *left = a;
    const struct leak_part *right = b;
    if (left->amount.bytes != right->amount.bytes) return left->amount.bytes > right->amount.bytes ? -1 : 1;
    return leak_id_compare_sites(left->site, right->site);
}

static void merge_parts(GArray *parts) {
    g_array_sort(parts, parts_by_site);
    struct leak_part *all = (void *)parts->data;
    guint kept = 0;
    for (guint i = 0; i < parts->len; i++) {
        if (kept > 0 && all[kept - 1].site == all[i].site) {
            amount_add(&all[kept - 1].amount, all[i].amount);
            all[kept - 1].is_in_cycle |= all[i].is_in_cycle;
        } else {
            all[kept++] = all[i];
        }
    }
    g_array_set_size(parts, kept);
    g_array_sort(parts, parts_by_size);
}

static struct leak *leak_new(const struct site *site, struct verdict verdict) {
    struct leak *leak = g_new(struct leak, 1);
    *leak = (struct leak){.site = site,
                          .verdict = verdict,
                          .hits = g_array_new(false, false, sizeof(struct leak_hit)),
                          .parts = g_array_new(false, false, sizeof(struct leak_part))};
    memcpy(leak->id, site->id, sizeof leak->id);
    return leak;
}

GPtrArray *folding_count(const struct folding *folding, const struct verdict *verdicts) {
    GPtrArray *leaks = g_ptr_array_new_full(folding->identities->len, (GDestroyNotify)leak_free);
    for (guint i = 0; i < folding->identities->len; i++) {
        const struct identity *identity = folding->identities->pdata[i];
        struct verdict screened = {identity->status, .rule = identity->rule};
        g_ptr_array_add(leaks, leak_new(identity->site, verdicts ? verdicts[i] : screened));
    }
    for (guint i = 0; i < folding->processes->len; i++)
        count_process(folding, &g_array_index(folding->processes, struct folded_process, i),
                      (struct leak **)leaks->pdata);
    for (guint i = 0; i < leaks->len; i++) merge_parts(((struct leak *)leaks->pdata[i])->parts);
    return leaks;
}
