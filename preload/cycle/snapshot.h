// A copy-on-write copy of the stopped process, in which a scan can take its time.
#pragma once

#include "os/helper.h"
#include "roots/roots.h"

typedef void snapshot_work(struct roots *roots, void *argument);

// In a stopped world, after roots_capture(). False if no true copy can be made: then scan in place.
bool snapshot_start(struct helper *helper, struct roots *roots, snapshot_work *work, void *argument);
