// How the analyzer fails: a GError whose message is one line for the user. It may hold users' text as it
// is, since the command escapes it when it prints it.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Both return false, so that a caller can `return failure_set(...)`.
bool failure_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Appends ": " and the text of errno.
bool failure_from_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
