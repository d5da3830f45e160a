// The files of a running process, which may have a root of its own, as in a container. Whoever controls that
// root is not trusted: no path that is looked up in it leads out of it.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct process_root;

// Of a process, by one of its living threads. NULL if we may not look. It outlasts the process.
struct process_root *process_root_open(pid_t task);
struct process_root *process_root_ref(struct process_root *root);
// `root` may be NULL.
void process_root_unref(struct process_root *root);

// Whether its paths may mean other files than ours do.
bool process_root_is_foreign(const struct process_root *root);

// Returns an O_PATH descriptor, or -1. Links are followed as if `root` were ours.
int process_root_find(const struct process_root *root, const char *path);
// A path by which that descriptor's file can be opened. The caller frees it.
char *process_root_path_through(int place);

// Links in /proc to each file that the process has mapped as code, whatever has become of its name since.
// The program's comes first; the others open only with CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE.
const GPtrArray *process_root_mapped_files(struct process_root *root);
