// The launcher's end of format/channel.h: takes in messages, never waits for a sender, and hands them on in
// the order in which each sender sent them.
#pragma once

#include "format/channel.h"
#include "read/failure.h"

#include <sys/types.h>

struct message {
    struct channel_message header;
    pid_t sender;         // in our pid namespace
    uint64_t incarnation; // differs between processes that had the same pid; 0 if the kernel cannot tell
    GBytes *payload;
};

typedef void message_handler(const struct message *message, void *context);

struct mailbox;

struct mailbox *mailbox_open(message_handler *handle, void *context, GError **error);
void mailbox_close(struct mailbox *mailbox);

// The value of CHANNEL_VARIABLE.
const char *mailbox_address(const struct mailbox *mailbox);

// Waits until something arrives, `also` is readable or the time is up, and handles what is complete.
// Returns whether anything arrived.
bool mailbox_serve(struct mailbox *mailbox, int also, int timeout_ms);

// Tells the launcher at `address` that this process is no longer its concern.
void mailbox_send_handover(const char *address);
