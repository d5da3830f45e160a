#include "analysis/sites.h"

#include "analysis/leak_id.h"
#include "read/progress.h"

enum { PROGRESS_STEP = 1024 };

struct site_table {
    const struct recording *recording;
    struct symbolizer *symbolizer;
    GPtrArray *sites;
    GHashTable *by_stack;
    GPtrArray *of_process; // for each, NULL or an array of struct site *, by the index that it uses
    GPtrArray *frames;     // scratch
};

static gboolean same_frames(gconstpointer a, gconstpointer b) {
    const struct stack *left = a;
    const struct stack *right = b;
    return left->count == right->count && left->allocator == right->allocator &&
           left->truncated == right->truncated &&
           (left->count == 0 || memcmp(left->frames, right->frames, left->count * sizeof *left->frames) == 0);
}

// Not stack_hash(), under which all the calls that one macro makes would collide.
static guint hash_frames(gconstpointer key) {
    const struct stack *stack = key;
    return (guint)(leaks_checksum(stack->allocator, stack->frames, stack->count * sizeof *stack->frames) >>
                   32);
}

void site_table_free(struct site_table *table) {
    g_ptr_array_unref(table->frames);
    g_ptr_array_unref(table->of_process);
    g_hash_table_unref(table->by_stack);
    g_ptr_array_unref(table->sites);
    g_free(table);
}

// Valid until the next call.
static struct stack symbolize(struct site_table *table, const struct process *process,
                              const struct leaks_site *recorded) {
    g_ptr_array_set_size(table->frames, 0);
    for (uint32_t i = 0; i < recorded->frame_count; i++) {
        const struct location *location =
            symbolizer_locate(table->symbolizer, process, process->frames[(size_t)recorded->first_frame + i]);
        for (uint32_t j = 0; j < location->count; j++)
            g_ptr_array_add(table->frames, (struct frame *)&location->frames[j]);
    }
    return (struct stack){.frames = (const struct frame **)table->frames->pdata,
                          .count = table->frames->len,
                          .allocator = recorded->allocator,
                          .truncated = recorded->truncated};
}

static struct site *add_site(struct site_table *table, const struct process *process,
                             const struct stack *stack) {
    struct site *site = g_malloc(sizeof *site + stack->count * sizeof *stack->frames);
    *site = (struct site){.index = table->sites->len, .stack = *stack};
    site->stack.frames = (const struct frame **)(site + 1);
    for (uint32_t i = 0; i < stack->count; i++) site->stack.frames[i] = stack->frames[i];
    stack_find_landmarks(&site->stack);
    leak_id_of(table->symbolizer, process, &site->stack, site->id);
    g_ptr_array_add(table->sites, site);
    g_hash_table_insert(table->by_stack, &site->stack, site);
    return site;
}

static struct site *find_site(struct site_table *table, const struct process *process, uint32_t index) {
    gpointer *slot = &g_ptr_array_index(table->of_process, process->index);
    if (!*slot) *slot = g_new0(struct site *, process->site_count);
    struct site **known = *slot;
    if (known[index]) return known[index];

    const struct leaks_site *recorded = &process->sites[index];
    struct stack stack = symbolize(table, process, recorded);
    struct site *site = g_hash_table_lookup(table->by_stack, &stack);
    if (!site) site = add_site(table, process, &stack);
    amount_add(&site->reachable, recorded->reachable);
    amount_add(&site->reclaimed, recorded->reclaimed);
    amount_add(&site->temporaries, recorded->temporaries);
    site->allocations += recorded->allocations;
    known[index] = site;
    return site;
}

enum extent { LOST_GROUPS, ALL_SITES };

static size_t count_in(const struct process *process, enum extent extent) {
    return extent == LOST_GROUPS ? process->group_count : process->site_count;
}

static void add_sites(struct site_table *table, enum extent extent) {
    const struct recording *recording = table->recording;
    uint64_t total = 0;
    uint64_t done = 0;
    for (guint i = 0; i < recording->processes->len; i++)
        total += count_in(recording_process(recording, i), extent);
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        for (uint32_t j = 0; j < count_in(process, extent); j++) {
            if (done++ % PROGRESS_STEP == 0) progress_show("Reading symbols", done, total);
            if (extent == LOST_GROUPS)
                amount_add(&find_site(table, process, process->groups[j].site)->lost,
                           process->groups[j].lost);
            else
                find_site(table, process, j);
        }
    }
    progress_clear();
}

struct site_table *site_table_new(const struct recording *recording, struct symbolizer *symbolizer) {
    struct site_table *table = g_new(struct site_table, 1);
    *table = (struct site_table){recording,
                                 symbolizer,
                                 g_ptr_array_new_with_free_func(g_free),
                                 g_hash_table_new(hash_frames, same_frames),
                                 g_ptr_array_new_with_free_func(g_free),
                                 g_ptr_array_new()};
    g_ptr_array_set_size(table->of_process, (gint)recording->processes->len);
    add_sites(table, LOST_GROUPS);
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        for (size_t j = 0; j < process->misuse_count; j++)
            find_site(table, process, process->misuses[j].site);
        for (uint32_t site = 0; site < process->site_count; site++)
            if (process->sites[site].reclaimed.blocks || process->sites[site].temporaries.blocks)
                find_site(table, process, site);
    }
    return table;
}

const struct site *site_table_get(struct site_table *table, const struct process *process, uint32_t index) {
    return find_site(table, process, index);
}

const GPtrArray *site_table_sites(const struct site_table *table) {
    return table->sites;
}

const GPtrArray *site_table_complete(struct site_table *table) {
    add_sites(table, ALL_SITES);
    return table->sites;
}
