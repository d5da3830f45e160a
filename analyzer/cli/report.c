// leaksweep report FILE...
#include "cli/commands.h"
#include "cli/delivery.h"
#include "read/progress.h"

static bool read_files(struct recording *recording, G_GNUC_UNUSED struct symbolizer *symbolizer,
                       const struct options *options, GError **error) {
    for (int i = 0; i < options->operand_count; i++) {
        progress_show("Reading files", (uint64_t)i, (uint64_t)options->operand_count);
        if (!recording_add_file(recording, options->operands[i], error)) return false;
    }
    return true;
}

int command_report(const struct options *options, GError **error) {
    return delivery_judge(read_files, options, error);
}
