#include "read/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { PATIENCE_US = 500000, REDRAW_US = 100000 };

static gint64 next_draw; // 0 while no work is under way
static gint64 started;
static bool drawn;

void progress_show(const char *task, uint64_t done, uint64_t total) {
    gint64 now = g_get_monotonic_time();
    if (next_draw == 0) {
        started = now;
        next_draw = now + PATIENCE_US;
    }
    if (now < next_draw) return;
    next_draw = now + REDRAW_US;
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0) return;
    if (total)
        dprintf(STDERR_FILENO, "\r%s: %.0f%%\033[K", task, 100.0 * (double)done / (double)total);
    else
        dprintf(STDERR_FILENO, "\r%s: %.1f s\033[K", task, (double)(now - started) / G_USEC_PER_SEC);
    drawn = true;
}

void progress_clear(void) {
    if (drawn) dprintf(STDERR_FILENO, "\r\033[K");
    drawn = false;
    next_draw = 0;
}
