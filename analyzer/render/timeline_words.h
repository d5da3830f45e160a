// The phrases of `watch` that all formats share. They are not escaped.
#pragma once

#include "analysis/timeline.h"
#include "render/words.h"

struct words timeline_words_seconds(double seconds);       // "0.5 s", "4 min 10 s"
struct words timeline_words_rate(const struct rise *rise); // "+1.2 KiB/s", "+40 B/min"

// The caller frees these.
char *timeline_words_track(const struct track *track); // "app (pid 812)"
char *timeline_words_rise(const struct rise *rise);    // "4.2 MiB an hour, 10 blocks a second; now ..."
char *timeline_words_verdict(const struct timeline *timeline); // "1 site is losing memory, 2 are growing"
char *timeline_words_details(const struct timeline *timeline); // "31 scans in 5 min 0 s; ..."
