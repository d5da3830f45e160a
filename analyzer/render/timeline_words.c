#include "render/timeline_words.h"

#include <inttypes.h>
#include <math.h>

enum { MINUTE = 60, HOUR = 3600 };

struct words timeline_words_seconds(double seconds) {
    struct words words;
    long whole = lround(seconds);
    if (whole < MINUTE)
        snprintf(words.text, sizeof words.text, "%.1f s", seconds);
    else if (whole < HOUR)
        snprintf(words.text, sizeof words.text, "%ld min %ld s", whole / MINUTE, whole % MINUTE);
    else
        snprintf(words.text, sizeof words.text, "%ld h %ld min", whole / HOUR, whole % HOUR / MINUTE);
    return words;
}

static uint64_t amount_in(double per_second, double seconds) {
    return (uint64_t)CLAMP(round(per_second * seconds), 0, (double)INT64_MAX);
}

// In the shortest unit of time that gives a number of two digits.
static struct words rate_of(double per_second, struct words (*spell)(uint64_t)) {
    int seconds = per_second >= 10 ? 1 : per_second * MINUTE >= 10 ? MINUTE : HOUR;
    struct words words;
    snprintf(words.text, sizeof words.text, "+%.64s/%s", spell(amount_in(per_second, seconds)).text,
             seconds == 1        ? "s"
             : seconds == MINUTE ? "min"
                                 : "h");
    return words;
}

static struct words spell_blocks(uint64_t blocks) {
    return words_count(blocks, "block");
}

struct words timeline_words_rate(const struct rise *rise) {
    return rate_of(rise->bytes_per_second, words_bytes);
}

char *timeline_words_track(const struct track *track) {
    return g_strdup_printf("%s (pid %" PRIu32 ")", track->name, track->pid);
}

char *timeline_words_rise(const struct rise *rise) {
    GString *words = g_string_new(NULL);
    if (rise->blocks_per_second > 0)
        g_string_append_printf(words, "%s, ", rate_of(rise->blocks_per_second, spell_blocks).text);
    g_autofree char *where = rise->series->len == 1
                                 ? timeline_words_track(rise_series(rise, 0)->track)
                                 : g_strdup(words_count(rise->series->len, "process").text);
    g_string_append_printf(words, "%s a day; now %s, in %s",
                           words_bytes(amount_in(rise->bytes_per_second, 24 * HOUR)).text,
                           words_amount(rise->now).text, where);
    return g_string_free(words, false);
}

char *timeline_words_verdict(const struct timeline *timeline) {
    uint64_t lost = timeline->rising[MEMORY_LOST];
    uint64_t growing = timeline->rising[MEMORY_REACHABLE];
    if (lost && growing)
        return g_strdup_printf("%s and %s", words_count(lost, "rising leak").text,
                               words_count(growing, "growing site").text);
    if (lost) return g_strdup(words_count(lost, "rising leak").text);
    if (growing) return g_strdup(words_count(growing, "growing site").text);
    if (timeline->scans >= TREND_SAMPLES_NEEDED) return g_strdup("nothing keeps rising");
    return g_strdup_printf("no verdict: it takes %d scans to see a trend", TREND_SAMPLES_NEEDED);
}

char *timeline_words_details(const struct timeline *timeline) {
    GString *words = g_string_new(NULL);
    if (timeline->settled->len)
        g_string_append_printf(words, "%s rose and then held (--all lists them); ",
                               words_count(timeline->settled->len, "site").text);
    if (timeline->steady_loss.blocks)
        g_string_append_printf(words, "%s lost earlier, which `leaksweep check` lists; ",
                               words_amount(timeline->steady_loss).text);
    g_string_append_printf(words, "%s in %s", words_count(timeline->scans, "scan").text,
                           timeline_words_seconds(timeline->seconds).text);
    if (timeline->unchecked)
        g_string_append_printf(words, "; %s not checked", words_count(timeline->unchecked, "process").text);
    if (timeline->ending) g_string_append_printf(words, "; %s", timeline->ending);
    return g_string_free(words, false);
}
