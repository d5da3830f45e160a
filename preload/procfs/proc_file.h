// Reads this process's files in /proc. Failures are -errno.
//
// A process may have no /proc, no descriptor or no leave to open anything. Then another can read them for it.
#pragma once

#include "base/file.h"

// Returns how many bytes it gave of a file's text, a link's target, or a directory's entries, a line each.
typedef long proc_proxy(const char *path, size_t offset, char *buffer, size_t size);

// With the pause lock held. Until this is called with NULL, the proxy may be turned to.
void proc_offer_proxy(proc_proxy *proxy);
// All that the calling thread reads of this process goes there from now on, since the proxy's /proc may
// number the threads differently. No other task's reading does: a cycle must not act on answers that could be
// forged. False if there is no proxy, or it is in use already.
bool proc_turn_to_proxy(void);
bool proc_uses_proxy(void);

struct proc_file {
    long fd; // or -errno
    const char *path;
    size_t offset;
};

// Any failure is left for the first read to give.
struct proc_file proc_open(const char *path);
long proc_read_some(struct proc_file *file, char *buffer, size_t size);
void proc_close(const struct proc_file *file);

// Replaces `contents`. A NUL follows them, which is not counted.
long proc_read(const char *path, byte_vector *contents);
// The start of the file, with a NUL. Returns its length.
long proc_read_start(const char *path, char *buffer, size_t size);
// Likewise, of a link's target.
long proc_read_link(const char *path, char *buffer, size_t size);

// Calls visit() with each entry of the directory that is a number, but for the descriptor that reads it if
// `of_descriptors`.
long proc_list_numbers(const char *path, bool of_descriptors, void (*visit)(int number, void *argument),
                       void *argument);
