// Asks running processes for a scan: the requester's side of format/request.h.
#pragma once

#include "cli/options.h"
#include "symbols/symbolizer.h"

#include <sys/types.h>

bool scan_parse_pid(const char *text, pid_t *pid, GError **error);

// Adds a scan of the process to the recording, as `graph`, `children` and `timeout_ms` say. Fails if the
// process itself cannot be scanned; a descendant that cannot is added as not checked. The symbolizer is
// given the binaries while they can be had.
bool scan_process(struct recording *recording, struct symbolizer *symbolizer, pid_t pid,
                  const struct options *options, GError **error);

// False once the process has ended, also while it is a zombie.
bool scan_is_alive(pid_t pid);
