// The launcher's account of the process tree: who has started, and who still owes a result.
//
// A process is known by its ticket. One that has yet to speak, or that another speaks of, is known only by
// its pid in its own namespace, which others may have too.
#pragma once

#include "format/channel.h"
#include "symbols/symbolizer.h"

struct ledger;

// The symbolizer, which may be NULL, gets to hold the binaries of processes that have something to show.
struct ledger *ledger_new(struct symbolizer *symbolizer);

// The ticket 0 is the launcher's own.
void ledger_record(struct ledger *ledger, const struct channel_message *message, GBytes *payload);

// Of the process that has this pid now: whether it is known to owe nothing.
bool ledger_has_result(const struct ledger *ledger, pid_t pid);
// Whether it owes one, and has the library or is on its way into a program that should load it.
bool ledger_expects_result(struct ledger *ledger, pid_t pid);
// For a descendant that outlives the command, whether or not it has been heard of.
void ledger_note_running(struct ledger *ledger, pid_t pid, pid_t parent, GBytes *command);

// Gives each process's result, or the reason why there is none, in the order of their start. Frees the
// ledger.
struct recording *ledger_close(struct ledger *ledger, uint32_t lost_messages);
