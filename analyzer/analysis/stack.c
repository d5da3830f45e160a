#include "analysis/stack.h"

#include "symbols/ownership.h"

const char *stack_allocator_symbol(const struct stack *stack) {
    static const char *const symbols[] = {
#define X(name, symbol) symbol,
        LEAKS_ALLOCATORS(X)
#undef X
    };
    return symbols[stack->allocator];
}

static uint32_t count_before_startup(const struct stack *stack) {
    const struct frame *const *frames = stack->frames;
    uint32_t count = stack->count;
    for (uint32_t i = 1; i < count; i++) // Rust marks where its own start-up ends
        if (frames[i]->function && strstr(frames[i]->function, "__rust_begin_short_backtrace")) return i;
    if (stack->truncated) return count;

    // Without symbols, _start and libc's start-up are known only by their place.
    if (count > 1 && !frames[count - 1]->function && ownership_is_glibc(frames[count - 2]->module)) count--;
    while (count > 0 && (frames[count - 1]->is_startup || frames[count - 1]->module->is_runtime)) count--;
    if (count > 0) return count;

    // All of it is the runtime's work, so only what is known to be start-up goes.
    for (uint32_t i = 1; i < stack->count; i++)
        if (frames[i]->is_startup) return i;
    return stack->count;
}

static int claim_to_attention(const struct frame *frame) {
    if (frame->is_own) return frame->line ? 3 : 2;
    return frame->module->is_runtime ? 0 : 1;
}

void stack_find_landmarks(struct stack *stack) {
    stack->shown = count_before_startup(stack);
    stack->own = 0;
    for (uint32_t i = 1; i < stack->shown; i++)
        if (claim_to_attention(stack->frames[i]) > claim_to_attention(stack->frames[stack->own]))
            stack->own = i;
}

guint stack_hash(gconstpointer stack) {
    const struct stack *self = stack;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < self->shown; i++)
        hash = (hash + self->frames[i]->hash) * 0x9e3779b97f4a7c15U + i;
    return (guint)(hash >> 32);
}

gboolean stack_equal(gconstpointer a, gconstpointer b) {
    const struct stack *left = a;
    const struct stack *right = b;
    if (left->shown != right->shown ||
        strcmp(stack_allocator_symbol(left), stack_allocator_symbol(right)) != 0)
        return false;
    for (uint32_t i = 0; i < left->shown; i++)
        if (!frame_same_place(left->frames[i], right->frames[i])) return false;
    return true;
}
