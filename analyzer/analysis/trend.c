#include "analysis/trend.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

// Growth whose last quarter is this many times slower than its middle half is a cache that is filling up.
enum { SLOWDOWN_OF_A_WARM_UP = 3 };

// The floor is what was never given back: at each sample, the least of it and all later ones.
static uint64_t *find_floor(const uint64_t *samples, size_t count) {
    uint64_t *floor = memcpy(g_new(uint64_t, count), samples, count * sizeof *samples);
    for (size_t i = count - 1; i-- > 0;) floor[i] = MIN(floor[i], floor[i + 1]);
    return floor;
}

static double floor_at_quarter(const uint64_t *floor, size_t count, size_t quarter) {
    size_t before = (count - 1) * quarter / 4;
    size_t excess = (count - 1) * quarter % 4;
    if (excess == 0) return (double)floor[before];
    return (double)floor[before] + (double)(floor[before + 1] - floor[before]) * (double)excess / 4;
}

static bool is_slowing_down(const uint64_t *floor, size_t count) {
    double middle_half = floor_at_quarter(floor, count, 3) - floor_at_quarter(floor, count, 1);
    double last_quarter = floor_at_quarter(floor, count, 4) - floor_at_quarter(floor, count, 3);
    return last_quarter * SLOWDOWN_OF_A_WARM_UP < middle_half / 2;
}

struct rises {
    size_t count;
    size_t in_later_half;
    size_t longest_wait; // in samples, between two rises
    size_t last;
};

// A rise counts once it exceeds the deepest fall, so the teeth of a saw and the noise of a load do not.
static struct rises find_rises(const uint64_t *samples, const uint64_t *floor, size_t count) {
    uint64_t deepest_fall = 0;
    for (size_t i = 0; i < count; i++) deepest_fall = MAX(deepest_fall, samples[i] - floor[i]);

    struct rises rises = {0};
    for (size_t i = 1; i < count; i++) {
        if (floor[i] - floor[rises.last] <= deepest_fall) continue;
        if (rises.count++ > 0) rises.longest_wait = MAX(rises.longest_wait, i - rises.last);
        rises.in_later_half += 2 * i >= count;
        rises.last = i;
    }
    return rises;
}

static enum trend trend_of_floor(const uint64_t *samples, const uint64_t *floor, size_t count) {
    struct rises rises = find_rises(samples, floor, count);
    if (rises.count == 0) return TREND_STEADY;

    size_t pause = count - 1 - rises.last;
    bool goes_on = pause < rises.longest_wait || pause <= count / 8;
    bool rising = rises.count >= TREND_SAMPLES_NEEDED - 1 && rises.in_later_half >= 2 && goes_on &&
                  !is_slowing_down(floor, count);
    return rising ? TREND_RISING : TREND_SETTLED;
}

enum trend trend_of_reachable(const uint64_t *samples, size_t count) {
    if (count < TREND_SAMPLES_NEEDED) return TREND_STEADY;
    uint64_t *floor = find_floor(samples, count);
    enum trend trend = trend_of_floor(samples, floor, count);
    g_free(floor);
    return trend;
}

// Each lost byte is a fault, so any new high in the later half counts. Lost bytes can dip, when a stale word
// happens to point at them for a while.
enum trend trend_of_lost(const uint64_t *samples, size_t count) {
    if (count < 2) return TREND_STEADY;
    uint64_t early = 0;
    uint64_t late = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t *high = 2 * i < count ? &early : &late;
        *high = MAX(*high, samples[i]);
    }
    if (late > early) return TREND_RISING;
    return early > samples[0] ? TREND_SETTLED : TREND_STEADY;
}
