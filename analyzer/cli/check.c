// leaksweep check PID
#include "cli/commands.h"
#include "cli/delivery.h"
#include "cli/scan.h"

static bool scan_operand(struct recording *recording, struct symbolizer *symbolizer,
                         const struct options *options, GError **error) {
    pid_t pid = 0;
    return scan_parse_pid(options->operands[0], &pid, error) &&
           scan_process(recording, symbolizer, pid, options, error);
}

int command_check(const struct options *options, GError **error) {
    return delivery_judge(scan_operand, options, error);
}
