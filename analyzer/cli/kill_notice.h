// One process of the run is about to kill others outright. The launcher asks those for their last check.
#pragma once

#include "cli/ledger.h"

// Answers CHANNEL_KILLING.
int kill_notice_serve(struct ledger *ledger, const struct channel_message *question);
