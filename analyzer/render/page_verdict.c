#include "render/page_verdict.h"

#include "render/json.h"
#include "render/words.h"

static char *command_of(const struct recording *recording) {
    if (recording->command)
        return words_command(&(struct process){.executable = recording->command[0],
                                               .arguments = (const char **)recording->command});
    return recording->processes->len ? words_command(recording_process(recording, 0)) : g_strdup("");
}

static void add_figure(json_t *figures, const char *label, struct leaks_amount amount) {
    json_array_append_new(figures, json_pack("[s s s+]", label, words_bytes(amount.bytes).text, "in ",
                                             words_count(amount.blocks, "block").text));
}

static json_t *figures_of(const struct result *result) {
    json_t *figures = json_array();
    struct leaks_amount lost = {0};
    for (int status = 0; status < LEAK_STATUS_COUNT; status++)
        amount_add(&lost, result->totals[status].amount);
    add_figure(figures, "Lost", lost);
    if (result->reclaimed->len) add_figure(figures, "Reclaimed", result_reclaimed(result));
    add_figure(figures, "Reachable", result->reachable);
    json_array_append_new(figures,
                          json_pack("[s s s+]", "Processes checked", words_number(result->checked).text,
                                    "of ", words_number(result->recording->processes->len).text));
    return figures;
}

json_t *page_verdict(const struct result *result) {
    json_t *verdict = json_verdict(result);
    json_object_set_new(verdict, "command", json_take_text(command_of(result->recording)));
    json_object_set_new(verdict, "figures", figures_of(result));
    return verdict;
}
