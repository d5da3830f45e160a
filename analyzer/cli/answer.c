#include "cli/answer.h"

#include "cli/delivery.h"

enum { USUAL_TOP = 10 };

bool answer_deliver(const struct result *result, struct render_override answer, const struct options *options,
                    GError **error) {
    struct options own = *options;
    own.override = &answer;
    // A long watch is worth printing even if a disk was full.
    bool saved = delivery_write_files(result, &own, error);
    if (own.format->render == render_text && !own.render.show_all) own.render.limit = USUAL_TOP;
    return delivery_print(result, &own, stdout, saved ? error : NULL) && saved;
}
