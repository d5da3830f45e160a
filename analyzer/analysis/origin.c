#include "analysis/origin.h"

#include <string.h>

static bool is_allocator_wrapper(const struct frame *frame) {
    static const char *const marks[] = {"malloc", "calloc", "realloc", "strdup",  "strndup",
                                        "memdup", "zalloc", "palloc",  "memalign"};
    if (frame->module->is_runtime) return true;
    if (!frame->function) return false;
    g_autofree char *name = g_ascii_strdown(frame->bare_name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(name, marks[i])) return true;
    return g_str_has_prefix(frame->function, "operator new");
}

uint32_t origin_index(const struct stack *stack) {
    for (uint32_t i = stack->own; i < stack->shown; i++)
        if (!is_allocator_wrapper(stack->frames[i])) return i;
    return stack->own;
}
