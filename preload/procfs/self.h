// Single facts that /proc has of this process. Failures are -errno.
#pragma once

#include "base/file.h"
#include "prelude/range.h"

#include <limits.h>

// The file's real path, without the mark that it was deleted. False if it is not known.
bool self_executable_path(char path[PATH_MAX]);
// Likewise, of the mapping that has exactly this range.
bool self_mapped_path(struct range mapping, char path[PATH_MAX]);
// The same as the first, for before libc may be called. Returns the length, and adds no NUL.
long self_read_executable_link(char path[PATH_MAX]);
long self_open_executable(void);

// After unshare(CLONE_NEWPID) the next child is the first of a new namespace.
bool self_children_share_namespace(void);

// A driver may read or write such memory at any time. Needs a roomy stack.
bool self_may_have_pinned_memory(void);

// If memory runs out, the kernel is to take this process first.
void self_volunteer_for_oom_killer(void);

void self_read_cgroups(char *text, size_t size);
long self_read_timers(byte_vector *text);

// ---- Descriptors, in the table of one thread ----

// `is_own_table` leaves out the descriptor that reads the list.
long self_list_descriptors(uint64_t proc_id, bool is_own_table, void (*visit)(int fd, void *argument),
                           void *argument);
// Those of the calling thread.
long self_list_own_descriptors(void (*visit)(int fd, void *argument), void *argument);
// What it is open on, such as "anon_inode:[eventpoll]", cut to fit. Empty if that cannot be read.
void self_descriptor_target(uint64_t proc_id, int fd, char *target, size_t size);
// `proc_id` may be 0, for the calling thread.
long self_read_descriptor_info(uint64_t proc_id, int fd, byte_vector *text);

// A path that leads to `name` in the directory that is open on `fd`, or to that file itself.
void self_path_through_descriptor(int fd, const char *name, char path[PATH_MAX]);
