// Stores the locations of all stacks, sharing their outer parts. All calls need the lock.
//
// A link is a location with all its callers. A stack is the first so many locations from a link.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t frame_link; // 0 has no locations

// Returns where the caller is to write `count` locations, outermost first, or NULL if memory is short.
// They are called from `caller`. Their links are *first and those that follow it.
uint32_t *frames_append(frame_link caller, size_t count, frame_link *first);

// Returns the innermost location, and moves on to its caller.
uint32_t frames_next(frame_link *link);

size_t frames_bytes(void);

// Drops all that no kept link needs. Between frames_compact() and frames_end_pruning(), frames_moved() gives
// the new value of a kept link. Every other link is void from then on, and frames_epoch() differs.
bool frames_begin_pruning(void);
void frames_keep(frame_link link);
void frames_compact(void);
frame_link frames_moved(frame_link link);
void frames_end_pruning(void);
uint32_t frames_epoch(void);
