#include "analysis/timeline.h"

#include <string.h>

static void free_series(gpointer pointer) {
    struct series *series = pointer;
    g_free(series->stack.frames);
    g_free(series->bytes);
    g_free(series);
}

static void free_track(gpointer pointer) {
    struct track *track = pointer;
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) g_hash_table_unref(track->series[kind]);
    g_free(track->name);
    g_free(track);
}

static void free_rise(gpointer pointer) {
    struct rise *rise = pointer;
    g_ptr_array_unref(rise->series);
    g_free(rise->path);
    g_free(rise);
}

struct timeline *timeline_new(void) {
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->tracks = g_ptr_array_new_with_free_func(free_track);
    timeline->rises = g_ptr_array_new_with_free_func(free_rise);
    timeline->settled = g_ptr_array_new_with_free_func(free_rise);
    return timeline;
}

void timeline_free(struct timeline *timeline) {
    if (!timeline) return;
    g_ptr_array_unref(timeline->tracks);
    g_ptr_array_unref(timeline->rises);
    g_ptr_array_unref(timeline->settled);
    g_free(timeline->ending);
    g_free(timeline);
}

static void visit_series(struct track *track, void (*visit)(struct series *, void *), void *context) {
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        GHashTableIter iterator;
        gpointer series = NULL;
        g_hash_table_iter_init(&iterator, track->series[kind]);
        while (g_hash_table_iter_next(&iterator, NULL, &series)) visit(series, context);
    }
}

static struct track *find_track(struct timeline *timeline, const struct process *process) {
    g_autofree char *name = g_path_get_basename(process->executable);
    for (guint i = 0; i < timeline->tracks->len; i++) {
        struct track *track = g_ptr_array_index(timeline->tracks, i);
        if (track->pid == process->header.pid && strcmp(track->name, name) == 0) return track;
    }
    struct track *track = g_new0(struct track, 1);
    track->pid = process->header.pid;
    track->name = g_steal_pointer(&name);
    track->gaps = process->header.gaps;
    track->stride = 1;
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        track->series[kind] = g_hash_table_new_full(stack_hash, stack_equal, NULL, free_series);
    g_ptr_array_add(timeline->tracks, track);
    return track;
}

static void keep_every_other(void *samples) {
    G_STATIC_ASSERT(sizeof(double) == sizeof(uint64_t));
    for (size_t i = 1; i < TIMELINE_SAMPLES / 2; i++)
        memcpy((uint64_t *)samples + i, (uint64_t *)samples + 2 * i, sizeof(uint64_t));
}

static void thin_series(struct series *series, G_GNUC_UNUSED void *context) {
    if (series->bytes) keep_every_other(series->bytes);
}

static void thin_track(struct track *track) {
    keep_every_other(track->seconds);
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) keep_every_other(track->totals[kind]);
    visit_series(track, thin_series, NULL);
    track->sample_count = TIMELINE_SAMPLES / 2;
    track->stride *= 2;
}

static void empty_series(struct series *series, G_GNUC_UNUSED void *context) {
    series->last = (struct leaks_amount){0};
}

// A scan that falls between two strides is kept only until the next scan.
static void begin_sample(struct track *track, const struct timeline *timeline) {
    if (track->scans > 0 && (track->scans - 1) % track->stride != 0)
        track->sample_count--;
    else if (track->sample_count == TIMELINE_SAMPLES)
        thin_track(track);
    track->seconds[track->sample_count] = timeline->seconds;
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++) track->totals[kind][track->sample_count] = 0;
    track->sample_count++;
    track->scans++;
    track->last_scan = timeline->scans;
    visit_series(track, empty_series, NULL);
}

static void add_to_sample(struct track *track, enum memory_kind kind, const char *id, const struct site *site,
                          struct leaks_amount amount) {
    struct series *series = g_hash_table_lookup(track->series[kind], &site->stack);
    if (!series) {
        series = g_new(struct series, 1);
        *series = (struct series){.track = track, .kind = kind, .stack = site->stack};
        size_t size = site->stack.count * sizeof *site->stack.frames;
        series->stack.frames = size ? memcpy(g_malloc(size), site->stack.frames, size) : NULL;
        g_hash_table_insert(track->series[kind], &series->stack, series);
    }
    memcpy(series->id, id, sizeof series->id);
    amount_add(&series->last, amount);
    track->totals[kind][track->sample_count - 1] += amount.bytes;
}

static void end_sample(struct series *series, G_GNUC_UNUSED void *context) {
    if (series->track->scans == 1) series->first = series->last;
    if (!series->bytes && series->last.bytes != series->first.bytes) {
        series->bytes = g_new(uint64_t, TIMELINE_SAMPLES);
        for (size_t i = 0; i < TIMELINE_SAMPLES; i++) series->bytes[i] = series->first.bytes;
    }
    if (series->bytes) series->bytes[series->track->sample_count - 1] = series->last.bytes;
}

static void add_sites(struct track *track, const struct result *result, const struct process *process) {
    for (uint32_t i = 0; i < process->site_count; i++) {
        const struct leaks_site *site = &process->sites[i];
        if (!site->reachable.blocks && !site->reclaimed.blocks) continue;
        const struct site *named = result_site(result, process, i);
        if (site->reachable.blocks) add_to_sample(track, MEMORY_REACHABLE, named->id, named, site->reachable);
        if (site->reclaimed.blocks) add_to_sample(track, MEMORY_LOST, named->id, named, site->reclaimed);
    }
}

static enum trend trend_of(const struct series *series) {
    if (!series->bytes) return TREND_STEADY;
    return series->kind == MEMORY_LOST ? trend_of_lost(series->bytes, series->track->sample_count)
                                       : trend_of_reachable(series->bytes, series->track->sample_count);
}

static void note_if_rising(struct series *series, void *any_rises) {
    if (trend_of(series) == TREND_RISING) *(bool *)any_rises = true;
}

// A server may start children without end. Those that are long gone matter only if something rose in them.
static void forget_idle_tracks(struct timeline *timeline) {
    for (guint i = timeline->tracks->len; i-- > 0;) {
        struct track *track = g_ptr_array_index(timeline->tracks, i);
        if (timeline->scans - track->last_scan != TREND_SAMPLES_NEEDED) continue;
        bool any_rises = false;
        visit_series(track, note_if_rising, &any_rises);
        if (!any_rises) g_ptr_array_remove_index(timeline->tracks, i);
    }
}

void timeline_add(struct timeline *timeline, const struct result *result, double seconds) {
    timeline->unchecked = result->unchecked->len;
    if (result->checked == 0) return;
    timeline->scans++;
    timeline->seconds = seconds;
    guint count = result->recording->processes->len;
    struct track **tracks = g_new0(struct track *, count + 1);
    for (guint i = 0; i < count; i++) {
        const struct process *process = recording_process(result->recording, i);
        if (!process_was_checked(process)) continue;
        tracks[i] = find_track(timeline, process);
        tracks[i]->gaps &= process->header.gaps;
        begin_sample(tracks[i], timeline);
        add_sites(tracks[i], result, process);
    }
    for (guint i = 0; i < result->leaks->len; i++) {
        const struct leak *leak = g_ptr_array_index(result->leaks, i);
        for (guint j = 0; leak->verdict.status == LEAK_NEW && j < leak->hits->len; j++) {
            const struct leak_hit *hit = &g_array_index(leak->hits, struct leak_hit, j);
            struct track *track = tracks[hit->process->index];
            if (track) add_to_sample(track, MEMORY_LOST, leak->id, leak->site, hit->amount);
        }
    }
    for (guint i = 0; i < count; i++)
        if (tracks[i]) visit_series(tracks[i], end_sample, NULL);
    g_free(tracks);
    forget_idle_tracks(timeline);
}

// Each table maps a stack to its struct rise.
struct conclusion {
    struct timeline *timeline;
    GHashTable *rising[MEMORY_KIND_COUNT];
    GHashTable *settled;
};

static void add_to_rise(GPtrArray *rises, GHashTable *by_stack, struct series *series) {
    struct rise *rise = g_hash_table_lookup(by_stack, &series->stack);
    if (!rise) {
        rise = g_new0(struct rise, 1);
        rise->series = g_ptr_array_new();
        g_hash_table_insert(by_stack, &series->stack, rise);
        g_ptr_array_add(rises, rise);
    }
    const struct track *track = series->track;
    double seconds = track->seconds[track->sample_count - 1] - track->seconds[0];
    g_ptr_array_add(rise->series, series);
    amount_add(&rise->now, series->last);
    rise->bytes_per_second += ((double)series->last.bytes - (double)series->first.bytes) / seconds;
    rise->blocks_per_second += ((double)series->last.blocks - (double)series->first.blocks) / seconds;
}

static void conclude_series(struct series *series, void *context) {
    const struct conclusion *conclusion = context;
    struct timeline *timeline = conclusion->timeline;
    enum trend trend = trend_of(series);
    if (trend == TREND_RISING)
        add_to_rise(timeline->rises, conclusion->rising[series->kind], series);
    else if (series->kind == MEMORY_LOST)
        amount_add(&timeline->steady_loss, series->last);
    else if (trend == TREND_SETTLED)
        add_to_rise(timeline->settled, conclusion->settled, series);
}

static gint compare_rises(gconstpointer a, gconstpointer b) {
    const struct rise *x = *(const struct rise *const *)a;
    const struct rise *y = *(const struct rise *const *)b;
    if (rise_series(x, 0)->kind != rise_series(y, 0)->kind)
        return rise_series(x, 0)->kind == MEMORY_LOST ? -1 : 1;
    if (x->bytes_per_second != y->bytes_per_second) return x->bytes_per_second > y->bytes_per_second ? -1 : 1;
    return strcmp(rise_series(x, 0)->id, rise_series(y, 0)->id);
}

void timeline_conclude(struct timeline *timeline) {
    g_autoptr(GHashTable) lost = g_hash_table_new(stack_hash, stack_equal);
    g_autoptr(GHashTable) growing = g_hash_table_new(stack_hash, stack_equal);
    g_autoptr(GHashTable) settled = g_hash_table_new(stack_hash, stack_equal);
    struct conclusion conclusion = {timeline, {[MEMORY_LOST] = lost, [MEMORY_REACHABLE] = growing}, settled};
    for (guint i = 0; i < timeline->tracks->len; i++)
        visit_series(g_ptr_array_index(timeline->tracks, i), conclude_series, &conclusion);
    for (int kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        timeline->rising[kind] = g_hash_table_size(conclusion.rising[kind]);
    g_ptr_array_sort(timeline->rises, compare_rises);
    g_ptr_array_sort(timeline->settled, compare_rises);
}
