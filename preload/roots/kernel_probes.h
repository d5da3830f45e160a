// Some kernels, such as gVisor, hold pointers that their /proc does not show. These find out, by using the
// feature, whether its silence means that there are none. For a stopped world.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether an epoll set that lists nothing is empty. `proc_id` is as for self_read_descriptor_info().
bool kernel_shows_epoll_data(uint64_t proc_id);

// False if the process is known to have no POSIX timer.
bool kernel_may_have_timers(void);
