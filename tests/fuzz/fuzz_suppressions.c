// Any input is refused with a message, or gives rules, of either dialect, that can be tried on a stack.
#include "analysis/suppressor.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct module library = {.path = "/lib/libring.so.1", .name = "libring.so.1"};
    static const struct frame named = {.module = &library,
                                       .function = "ring_new",
                                       .symbol = "ring_new",
                                       .bare_name = "ring_new",
                                       .path = "src/ring.c",
                                       .line = 12};
    static const struct frame unnamed = {.module = &library};
    const struct frame *frames[] = {&named, &unnamed, &named};
    struct stack stack = {.frames = frames, .count = 3, .shown = 3, .allocator = LEAKS_BY_MALLOC};

    g_autoptr(GBytes) content = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    GPtrArray *rules = suppression_file_new_rules();
    if (suppression_file_parse("input", content, rules, &error) != !error) abort();
    struct suppressor *suppressor = suppressor_new(rules);
    const struct rule *rule = suppressor_match(suppressor, &stack, RULE_LEAK);
    if (rule && !(rule->targets & RULE_LEAK)) abort();
    suppressor_free(suppressor);
    return 0;
}
