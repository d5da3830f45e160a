// What this process tells its launcher. Without one, nothing happens. Safe in a vfork child and in a handler.
#pragma once

#include "format/channel.h"

#include <stdbool.h>
#include <stddef.h>

// Looks for a launcher in the environment.
void channel_start(void);
// The process is part of a run, even if its launcher cannot be reached.
bool channel_is_open(void);
// The value of CHANNEL_VARIABLE, or "".
const char *channel_address(void);

// Draws this process a ticket, and sends CHANNEL_STARTED or CHANNEL_FORKED.
void channel_introduce(enum channel_kind kind);

// A message with no ticket is about this process.
void channel_send(struct channel_message message, const void *payload);
void channel_send_result(const char *file, size_t size);

// Sends CHANNEL_EXPECTED, and returns the child's ticket, or 0.
uint64_t channel_expect(int pid, const char *command, size_t size);

// Has the launcher read what this process cannot. It suits procfs/proc_file.h.
long channel_read_proc(const char *path, size_t offset, char *buffer, size_t size);

// Has those whom kill(target, SIGKILL) would reach checked first, and waits for that.
void channel_announce_kill(int target);

// Before chroot. The children that it forks from then on say so too.
void channel_announce_confinement(void);
