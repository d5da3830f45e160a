#include "cycle/statistics.h"

#include "heap/pages.h"
#include "heap/quarantine.h"
#include "reclaim/sites.h"
#include "safepoint/pause.h"
#include "threads/thread.h"

struct leaks_stats statistics_now(void) {
    struct leaks_stats stats = reclaim_stats;
    stats.total_pause_ns = pause_times.total_ns;
    stats.longest_pause_ns = pause_times.longest_ns;
    size_t handed_out = heap_bytes_in_use;
    size_t idle = quarantine_bytes();
    threads_lock();
    for (const struct thread *thread = threads; thread; thread = thread->next)
        idle += heap_cache_bytes(&thread->cache);
    threads_unlock();
    size_t held = pages_in_spans() + pages_dirty();
    stats.heap_in_use = handed_out - MIN(handed_out, idle);
    stats.heap_free = held - MIN(held, stats.heap_in_use);
    return stats;
}
