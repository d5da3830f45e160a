#include "cli/commands.h"

#include "cli/answer.h"
#include "cli/delivery.h"
#include "render/explaining.h"

static int compare(const struct recording *old, const struct recording *new, const struct judge *judge,
                   const struct options *options, GError **error) {
    struct symbolizer *symbolizer = delivery_symbolizer(options);
    struct result *before = result_new(old, symbolizer, judge);
    struct result *after = result_new(new, symbolizer, judge);
    struct changes changes = changes_find(before, after);
    struct render_override answer = {changes_print_text, changes_print_json, &changes};
    struct result compared = result_with_sequel(after, (struct sequel){.changes = &changes});
    int status =
        answer_deliver(&compared, answer, options, error) ? compared.ruling.status : STATUS_OWN_ERROR;
    changes_clear(&changes);
    result_free(after);
    result_free(before);
    symbolizer_free(symbolizer);
    return status;
}

int command_diff(const struct options *options, GError **error) {
    struct judge *judge = delivery_prepare(options, error);
    if (!judge) return STATUS_OWN_ERROR;
    struct recording *old = recording_new();
    struct recording *new = recording_new();
    int status = STATUS_OWN_ERROR;
    if (recording_add_file(old, options->operands[0], error) &&
        recording_add_file(new, options->operands[1], error))
        status = compare(old, new, judge, options, error);
    recording_free(new);
    recording_free(old);
    judge_free(judge);
    return status;
}
