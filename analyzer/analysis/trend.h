// Tells memory that keeps rising from memory that warmed up, wavers or rises and falls.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Fewer samples than this cannot tell growth from a warm-up.
enum { TREND_SAMPLES_NEEDED = 4 };

enum trend {
    TREND_STEADY,  // flat, falling, or rising no more than it also falls
    TREND_SETTLED, // it rose, and then held or slowed to a crawl
    TREND_RISING,
};

// Both take byte counts that were sampled at even intervals.
enum trend trend_of_reachable(const uint64_t *samples, size_t count);
enum trend trend_of_lost(const uint64_t *samples, size_t count);
