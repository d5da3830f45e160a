#include "cli/commands.h"

#include "cli/answer.h"
#include "cli/delivery.h"
#include "render/explaining.h"

static bool explain(const struct recording *recording, const struct judge *judge,
                    const struct options *options, GError **error) {
    if (!explanation_is_possible(recording))
        return failure_set(error, "%s has no object graph; save it with --graph", options->operands[0]);

    struct symbolizer *symbolizer = delivery_symbolizer(options);
    struct result *result = result_new(recording, symbolizer, judge);
    struct explanation explanation;
    struct render_override answer = {explanation_print_text, explanation_print_json, &explanation};
    const char *id = options->operand_count > 1 ? options->operands[1] : NULL;
    bool done =
        explanation_find(&explanation, result, id, error) && answer_deliver(result, answer, options, error);
    explanation_clear(&explanation);
    result_free(result);
    symbolizer_free(symbolizer);
    return done;
}

int command_why(const struct options *options, GError **error) {
    struct judge *judge = delivery_prepare(options, error);
    if (!judge) return STATUS_OWN_ERROR;
    struct recording *recording = recording_new();
    bool done = recording_add_file(recording, options->operands[0], error) &&
                explain(recording, judge, options, error);
    recording_free(recording);
    judge_free(judge);
    return done ? STATUS_CLEAN : STATUS_OWN_ERROR;
}
