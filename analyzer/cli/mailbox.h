// The launcher's end of format/channel.h. It never waits for a sender, and hands each message on after all
// that were sent before it.
#pragma once

#include "format/channel.h"
#include "read/failure.h"

// To a question, it returns the answer's size or -errno. `answer` has room for CHANNEL_PAYLOAD_MAX bytes.
typedef int message_handler(const struct channel_message *message, GBytes *payload, char *answer,
                            void *context);

struct mailbox;

struct mailbox *mailbox_open(message_handler *handle, void *context, GError **error);
// Returns how many messages were lost.
uint32_t mailbox_close(struct mailbox *mailbox);

// The value of CHANNEL_VARIABLE.
const char *mailbox_address(const struct mailbox *mailbox);

// Waits until a sender rings, `also` is readable or the time is up. Then it handles all that has come. The
// first call starts a thread, so the command is to be forked before.
void mailbox_serve(struct mailbox *mailbox, int also, int timeout_ms);
