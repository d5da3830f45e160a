// The library's end of format/channel.h. Each message opens a socket and closes it again.
#pragma once

#include "format/channel.h"

#include <stdbool.h>
#include <stddef.h>

// Looks for a launcher in the environment.
void channel_start(void);
bool channel_is_open(void);

// Does nothing without a launcher, or in a sandbox. Safe in a vfork child and in a signal handler.
void channel_send(enum channel_kind kind, int child, int detail, const void *payload, size_t size);

// Connects to whoever asked for a check, if that is root or our own user. Returns a descriptor or -errno.
long channel_connect_to_requester(uint64_t number);
bool channel_write(long fd, const void *data, size_t size);
