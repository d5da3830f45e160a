// Unix sockets that the library opens for a moment. Failures are -errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Notes which user the process began as.
void sockets_start(void);

// Returns a descriptor. The listener must be root or our own user.
long socket_connect(const char *name, bool abstract);
bool socket_write(long fd, const void *data, size_t size);
long socket_receive_descriptor(long fd);
