// Unix sockets that the library opens for a moment. Failures are -errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Notes which user the process began as.
void sockets_start(void);

enum listener_role { LISTENER_RECEIVES, LISTENER_READS_PROC };

// Returns a descriptor. The listener must be root or our own user.
long socket_connect(const char *name, bool abstract, enum listener_role role);
bool socket_read(long fd, void *data, size_t size);
bool socket_write(long fd, const void *data, size_t size);
long socket_receive_descriptor(long fd);
