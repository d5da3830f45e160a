// The figures of --stats, for the file, the API and mallinfo2.
#pragma once

#include "format/leaks_file.h"

// Other threads may be running, so the figures need not be of one moment.
struct leaks_stats statistics_now(void);
