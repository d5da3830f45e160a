#include "render/suppression_rule.h"

// The dialect cannot quote, so a byte that would be misread becomes the wildcard for one byte.
static void append_line(GString *rule, const char *key, const char *name) {
    g_string_append_printf(rule, "   %s", key);
    for (const char *at = name; *at; at++)
        g_string_append_c(rule, g_ascii_isgraph(*at) && *at != '*' ? *at : '?');
    g_string_append_c(rule, '\n');
}

char *suppression_rule_for(const struct stack *stack, const char *id) {
    bool is_free = stack->allocator == LEAKS_BY_FREE;
    GString *rule = g_string_new(NULL);
    g_string_printf(rule, "{\n   leaksweep-%s\n   Memcheck:%s\n", id, is_free ? "Free" : "Leak");
    append_line(rule, "fun:", stack_allocator_symbol(stack));
    // A stack with start-up frames alone needs one of them, or its rule would match any caller.
    uint32_t count = stack->shown ? stack->shown : MIN(stack->count, 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct frame *frame = stack->frames[i];
        // The rule should hold on a machine that lacks the debug symbols of the system's libraries.
        if (frame->module->is_system && frame->is_inlined) continue;
        if (frame->symbol && !frame->module->is_system)
            append_line(rule, "fun:", frame->is_inlined ? frame->bare_name : frame->symbol);
        else if (*frame->module->path)
            append_line(rule, "obj:*", frame->module->name);
        else
            append_line(rule, "fun:", "???");
    }
    g_string_append(rule, "}\n");
    return g_string_free(rule, false);
}
