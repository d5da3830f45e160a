// The end that the subcommands share: from a recording to files, a printed report and a status.
#pragma once

#include "cli/options.h"

// Checks that the files to write can be written, and loads the baseline and the suppressions. Call it
// before any long work. The caller frees the judge.
struct judge *delivery_prepare(const struct options *options, GError **error);

struct symbolizer *delivery_symbolizer(const struct options *options);

// Writes --output and each --report.
bool delivery_write_files(const struct result *result, const struct options *options, GError **error);

// Prints in --format.
bool delivery_print(const struct result *result, const struct options *options, FILE *out, GError **error);

// Judges the recording, does both of the above, updates the baseline if asked, and returns the status.
int delivery_conclude(const struct recording *recording, struct symbolizer *symbolizer, struct judge *judge,
                      const struct options *options, FILE *out, GError **error);

// All of the above in turn, printing to stdout.
typedef bool recording_source(struct recording *recording, struct symbolizer *symbolizer,
                              const struct options *options, GError **error);
int delivery_judge(recording_source *fill, const struct options *options, GError **error);
