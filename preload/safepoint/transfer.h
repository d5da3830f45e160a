// A signal makes a read or a write return what it has moved so far. This moves the rest, where the call
// would not have returned early by itself.
#pragma once

#include "safepoint/resumption.h"

// The resumption has the program's call, which returned `done`. Returns what that should have been.
long transfer_finish(struct resumption *resumption, long done);
