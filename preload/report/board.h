// Posts messages on the launcher's board. It takes no lock and little stack, so it may be called anywhere.
//
// A sender waits only while the board is full. A message that cannot be posted is counted as lost.
#pragma once

#include "format/channel.h"

#include <stdbool.h>
#include <stddef.h>

// False if the message did not get there.
bool board_post(struct channel_board *board, struct channel_message message, const void *payload);

// Returns the answer's size, or -errno. At most `room` bytes of it go to `answer`.
long board_ask(struct channel_board *board, struct channel_message message, const void *payload, void *answer,
               size_t room);
