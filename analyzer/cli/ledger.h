// The launcher's account of the process tree: who has started, and who still owes a result.
//
// One sender's messages come in order, but those of a parent and its child in any order. Pids are reused.
#pragma once

#include "cli/mailbox.h"
#include "symbols/symbolizer.h"

struct ledger;

// The symbolizer, which may be NULL, gets to hold the binaries of processes that have something to show.
struct ledger *ledger_new(struct symbolizer *symbolizer);

void ledger_record(struct ledger *ledger, const struct message *message);

// Whether the process with this pid is known to owe nothing.
bool ledger_has_result(const struct ledger *ledger, pid_t pid);
// For a descendant that outlives the command, whether or not it has been heard of.
void ledger_note_running(struct ledger *ledger, pid_t pid, pid_t parent, GBytes *command);

// Gives each process's result, or the reason why there is none, in the order of their start. Frees the
// ledger.
struct recording *ledger_close(struct ledger *ledger);
