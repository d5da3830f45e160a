// A copy-on-write copy of the stopped process, in which a scan can take its time.
#pragma once

#include "roots/roots.h"
#include "threads/helper.h"

typedef void snapshot_work(struct roots *roots, void *argument);

// In a stopped world. Like roots_capture(), for roots that may go to snapshot_start().
long snapshot_capture_roots(struct roots *roots, const struct world *world);

// False if no true copy can be made: then scan in place.
bool snapshot_start(struct helper *helper, struct roots *roots, snapshot_work *work, void *argument);

// Waiting for a snapshot may show that it gave up before its work, because it found that it was no true copy.
// The next one is then prepared with more care.
enum snapshot_state { SNAPSHOT_AT_WORK, SNAPSHOT_ENDED, SNAPSHOT_GAVE_UP };
enum snapshot_state snapshot_poll(struct helper *helper);
