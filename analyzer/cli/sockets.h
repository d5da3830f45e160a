// Unix sockets on which the library's processes deliver what they have. None survives exec.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Both return the descriptor, or -1 with errno set. The listener does not block.
int socket_listen(const char *name, bool is_abstract);
int socket_connect(const char *name, bool is_abstract);

// Appends all that has arrived, or stops once the buffer has `most` bytes. True when the stream has ended.
bool socket_receive(int fd, GString *buffer, size_t most);

// `digits` lower-case hex digits that nobody can guess; an even number, at most 64. The caller frees them.
char *socket_secret(size_t digits);
