// Leak checks: the last one of a process, and those that the program asks for. They mark in place.
#pragma once

#include "dump/dump.h"
#include "format/channel.h"
#include "safepoint/pause.h"

// The function is called before each scan, and may set process.second_heap.
void check_start(void (*second_heap_finder)(void *unused));

// Tells the launcher that this process owes a result, or why it will give none.
void check_introduce(enum channel_kind kind);

// What every file of this process says.
struct dump check_dump_for(enum leaks_outcome outcome, int detail);
// In a stopped world: why no scan could be trusted, or 0. `error` is that of the stop.
enum leaks_outcome check_find_obstacle(const struct world *world, long error);
// Scans from a stopped world into the dump, or says there why it cannot.
void check_scan(struct dump *dump, const struct world *world, long error);

// Checks and delivers, unless that was done before. True if the verdict is known to be a failure.
bool check_last(struct caller caller, enum leaks_outcome outcome, int detail);

// With the pause lock held. The process then holds still for its killer, but goes on if the signal does not
// come.
void check_before_kill(struct caller caller);

// The new program will know nothing of this one's misuses, so they are reported now.
void check_before_exec(void);

// For a process that will have no last check.
void check_decline(enum leaks_outcome outcome);

#define CHECK_FAILED SIZE_MAX
// Prints what is lost now, and returns the bytes of it that are new, or CHECK_FAILED.
size_t check_now(const struct call_frame *frame, bool scope_only, bool *any);
bool check_save(const struct call_frame *frame, const char *path);
