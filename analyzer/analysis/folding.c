#include "analysis/folding.h"

#include "analysis/judge.h"
#include "analysis/leak_id.h"
#include "analysis/sites.h"
#include "read/progress.h"

enum { PROGRESS_STEP = 1024 };

// Lists of indices, all in one array: list i runs from items[first[i]] to before items[first[i + 1]].
struct lists {
    uint32_t *first;
    uint32_t *items;
};

// A group at which a leak starts.
struct start {
    struct leak *leak;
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
    struct result *result;
    GHashTable *leaks; // a set, by stack and verdict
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

static guint leak_hash(gconstpointer leak) {
    return stack_hash(&((const struct leak *)leak)->site->stack);
}

static gboolean leak_equal(gconstpointer a, gconstpointer b) {
    const struct leak *left = a;
    const struct leak *right = b;
    return left->verdict.status == right->verdict.status && left->verdict.cause == right->verdict.cause &&
           (left->site == right->site || stack_equal(&left->site->stack, &right->site->stack));
}

static struct leak *leak_for(struct folding *folding, const struct site *site, struct verdict verdict) {
    struct leak key = {.site = site, .verdict = verdict};
    struct leak *leak = g_hash_table_lookup(folding->leaks, &key);
    if (leak) return leak;
    leak = g_new(struct leak, 1);
    *leak = key;
    memcpy(leak->id, site->id, sizeof leak->id);
    leak->hits = g_array_new(false, false, sizeof(struct leak_hit));
    leak->parts = g_array_new(false, false, sizeof(struct leak_part));
    g_hash_table_add(folding->leaks, leak);
    g_ptr_array_add(folding->result->leaks, leak);
    return leak;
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

static struct site *site_of(const struct folding *folding, const struct process *process, uint32_t group) {
    return site_table_get(folding->result->site_table, process, process->groups[group].site);
}

static int by_site(const void *a, const void *b) {
    return leak_id_compare_sites(*(const struct site *const *)a, *(const struct site *const *)b);
}

static void start_leak(struct folding *folding, struct folded_process *folded, const uint32_t *groups,
                       uint32_t count) {
    const struct process *process = folded->process;
    g_autofree const struct site **sites = g_new(const struct site *, count);
    uint32_t cycles = 0;
    for (uint32_t i = 0; i < count; i++) {
        sites[i] = site_of(folding, process, groups[i]);
        cycles = MAX(cycles, process->groups[groups[i]].cycles);
    }
    qsort((void *)sites, count, sizeof *sites, by_site);
    struct judge *judge = folding->result->judge;
    struct verdict verdict =
        judge ? judge_leak(judge, process, sites, count) : (struct verdict){LEAK_NEW, NULL};
    struct leak *leak = leak_for(folding, sites[0], verdict);
    for (uint32_t i = 0; i < count; i++) {
        struct start start = {leak, groups[i], i == 0 ? cycles : 0, cycles > 0};
        g_array_append_val(folded->starts, start);
    }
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
    struct judge *judge = folding->result->judge;
    if (!judge || !judge_has_rules(judge, process)) return;
    for (uint32_t i = 0; i < process->group_count; i++) {
        if (process->groups[i].head != LEAKS_NONE) continue;
        const struct site *site = site_of(folding, process, i);
        struct verdict verdict = judge_held(judge, process, site);
        if (verdict.status != LEAK_SUPPRESSED) continue;
        struct start start = {.leak = leak_for(folding, site, verdict), .group = i};
        g_array_append_val(folded->starts, start);
    }
}

// Gives `leak` all that `group` holds and that has no owner yet. `pending` has room for every group.
static void claim_held(const struct folded_process *folded, uint32_t group, struct leak *leak,
                       struct leak **owners, uint32_t *pending) {
    size_t count = 0;
    pending[count++] = group;
    while (count > 0) {
        uint32_t holder = pending[--count];
        for (uint32_t i = folded->held.first[holder]; i < folded->held.first[holder + 1]; i++) {
            uint32_t held = folded->held.items[i];
            if (owners[held]) continue;
            owners[held] = leak;
            pending[count++] = held;
        }
    }
}

static int by_precedence(const void *a, const void *b) {
    const struct start *left = a;
    const struct start *right = b;
    if (left->leak->verdict.status != right->leak->verdict.status)
        return left->leak->verdict.status < right->leak->verdict.status ? -1 : 1;
    return left->leak == right->leak ? 0 : leak_id_compare_sites(left->leak->site, right->leak->site);
}

// Returns the leak of each group; the caller frees the array.
static struct leak **find_owners(struct folding *folding, struct folded_process *folded) {
    size_t count = folded->process->group_count;
    struct leak **owners = g_new0(struct leak *, count);
    uint32_t *pending = g_new(uint32_t, count);
    if (folded->process->group_edge_count > 0) g_array_sort(folded->starts, by_precedence);
    const struct start *starts = (const void *)folded->starts->data;
    for (guint i = 0; i < folded->starts->len; i++) owners[starts[i].group] = starts[i].leak;
    for (guint i = 0; i < folded->starts->len; i++)
        claim_held(folded, starts[i].group, starts[i].leak, owners, pending);

    // A group that claims to be held, but by nothing, is no less lost.
    for (uint32_t group = 0; group < count; group++) {
        if (owners[group]) continue;
        start_leak(folding, folded, &group, 1);
        owners[group] = g_array_index(folded->starts, struct start, folded->starts->len - 1).leak;
        claim_held(folded, group, owners[group], owners, pending);
    }
    g_free(pending);
    return owners;
}

static void add_part(struct leak *leak, const struct site *site, struct leaks_amount amount,
                     bool is_in_cycle) {
    struct leak_part part = {site, amount, is_in_cycle};
    g_array_append_val(leak->parts, part);
}

static void attribute_process(struct folding *folding, struct folded_process *folded) {
    const struct process *process = folded->process;
    struct leak **owners = find_owners(folding, folded);
    for (uint32_t i = 0; i < process->group_count; i++) {
        g_assert(owners[i]);
        amount_add(&owners[i]->total, process->groups[i].lost);
        leak_hits_add(owners[i]->hits, process, process->groups[i].lost);
    }
    for (guint i = 0; i < folded->starts->len; i++) {
        const struct start *start = &g_array_index(folded->starts, struct start, i);
        const struct leaks_group *group = &process->groups[start->group];
        const struct site *site = site_of(folding, process, start->group);
        struct leak *leak = start->leak;
        amount_add(&leak->direct, group->lost);
        leak->cycles += start->cycles;
        if (start->in_cycle) leak->cycle_blocks += group->lost.blocks;
        if (site != leak->site && !stack_equal(&site->stack, &leak->site->stack))
            add_part(leak, site, group->lost, start->in_cycle);
        else if (!leak->class_name)
            leak->class_name = symbolizer_class(folding->result->symbolizer, process, group->type);
        owners[start->group] = NULL;
    }
    for (uint32_t i = 0; i < process->group_count; i++)
        if (owners[i]) add_part(owners[i], site_of(folding, process, i), process->groups[i].lost, false);
    g_free((void *)owners);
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

void folding_attribute(struct folding *folding) {
    const GPtrArray *leaks = folding->result->leaks;
    for (guint i = 0; i < leaks->len; i++) {
        struct leak *leak = leaks->pdata[i];
        leak->total = leak->direct = (struct leaks_amount){0};
        leak->cycles = leak->cycle_blocks = 0;
        g_array_set_size(leak->hits, 0);
        g_array_set_size(leak->parts, 0);
    }
    for (guint i = 0; i < folding->processes->len; i++)
        attribute_process(folding, &g_array_index(folding->processes, struct folded_process, i));
    for (guint i = 0; i < leaks->len; i++) merge_parts(((struct leak *)leaks->pdata[i])->parts);
}

struct folding *folding_new(struct result *result) {
    struct folding *folding = g_new(struct folding, 1);
    *folding = (struct folding){result, g_hash_table_new(leak_hash, leak_equal),
                                g_array_new(false, false, sizeof(struct folded_process))};
    const struct recording *recording = result->recording;
    uint64_t total = 0;
    uint64_t done = 0;
    for (guint i = 0; i < recording->processes->len; i++)
        total += recording_process(recording, i)->group_count;

    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        if (process->group_count == 0) continue;
        for (uint32_t group = 0; group < process->group_count; group++) {
            if (done++ % PROGRESS_STEP == 0) progress_show("Reading symbols", done, total);
            amount_add(&site_of(folding, process, group)->lost, process->groups[group].lost);
        }
        struct folded_process folded = {
            process, lists_new(process->group_edges, process->group_edge_count, process->group_count),
            g_array_new(false, false, sizeof(struct start))};
        start_heads(folding, &folded);
        start_suppressed_held(folding, &folded);
        g_array_append_val(folding->processes, folded);
    }
    progress_clear();
    return folding;
}

void folding_free(struct folding *folding) {
    for (guint i = 0; i < folding->processes->len; i++) {
        struct folded_process *folded = &g_array_index(folding->processes, struct folded_process, i);
        lists_free(folded->held);
        g_array_unref(folded->starts);
    }
    g_array_unref(folding->processes);
    g_hash_table_unref(folding->leaks);
    g_free(folding);
}
