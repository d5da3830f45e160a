// The reclaiming cycle: snapshot, mark, sweep, and then spill if that is the strategy.
//
// There is no thread of ours. Marking and writing happen in helper processes, and the rest in small steps
// on whichever thread takes the allocator's slow path.
#pragma once

#include "heap/pages.h"
#include "safepoint/pause.h"

// A heartbeat is due once heap_bytes_in_use reaches this.
extern HIDDEN _Atomic size_t collector_wake_at;

void collector_start(void);

// Takes the next step, and holds back a thread that leaks faster than we collect. No lock may be held.
void collector_heartbeat(struct caller caller);

// Returns once what is unreachable now has been dealt with. False if collection is off or held.
bool collector_collect(struct caller caller, bool out_of_memory);

// These nest. With `cancel`, no helper process remains.
void collector_hold(bool cancel);
void collector_release(void);

// With the pause lock held.
bool collector_collect_paused(struct caller caller, bool out_of_memory);
void collector_cancel(void);
// Gives up the address space that is kept for a scan in a process that has no more.
void collector_spend_reserve(void);
// In a forked child.
void collector_forget(void);
