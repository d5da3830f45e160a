// Sends the signal of format/request.h, which would kill a process in which the library does not wait for it.
#pragma once

#include "cli/procfs.h"

enum presence { LIBRARY_ABSENT, LIBRARY_LOADED, LIBRARY_HIDDEN };

// The thread to ask after `last`, which may be 0. The living take turns, but for those that block the signal.
pid_t requests_choose_thread(pid_t pid, pid_t last);

// Whether the process has the library, as seen through one of its living threads.
enum presence requests_find_library(const struct task_status *process, pid_t thread);
bool requests_are_caught(const struct task_status *process);

// False, with errno set, if the kernel refuses.
bool requests_send(pid_t pid, pid_t thread, enum check_request request, uint64_t number);
