// Unix sockets to which the library's processes connect. None survives exec.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Returns the descriptor, or -1 with errno set. The listener does not block.
int socket_listen(const char *name, bool is_abstract);

void socket_send_descriptor(int socket, int fd);

// Waits for exactly so many bytes.
bool socket_read(int fd, void *data, size_t size);

// Appends all that has arrived, or stops once the buffer has `most` bytes. True when the stream has ended.
bool socket_receive(int fd, GString *buffer, size_t most);

// `digits` lower-case hex digits that nobody can guess; an even number, at most 64. The caller frees them.
char *socket_secret(size_t digits);
