// Finds the launcher's board from the value of CHANNEL_VARIABLE, by whichever way is still open.
#pragma once

#include "format/channel.h"

#include <stdbool.h>

// The launcher's pid as it sees it, or 0 if the value is malformed.
int board_file_owner(const char *address);

// NULL if there is no way.
struct channel_board *board_file_map(const char *address);

// The programs that this one starts will have no way of their own. So they inherit a descriptor.
void board_file_keep_open(const char *address);
