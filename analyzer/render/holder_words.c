#include "render/holder_words.h"

#include "render/words.h"

enum { MAIN_PATH_STEPS = 4 };

static char *describe_blocks(const struct holder *step, const char *class) {
    struct words number = words_number(step->own.blocks);
    g_autofree char *things = class ? g_strconcat(class, " object", NULL) : g_strdup("block");
    switch (holder_shape(step)) {
    case SHAPE_LIST:
        return class ? g_strdup_printf("list of %s %ss", number.text, things)
                     : g_strdup_printf("list of %s", number.text);
    case SHAPE_LISTS:
        return g_strdup_printf("%s lists of %s %ss in all", words_number(step->entries).text, number.text,
                               things);
    case SHAPE_LINKED: return g_strdup_printf("%s linked %ss", number.text, things);
    case SHAPE_SEPARATE: break;
    }
    return g_strdup_printf("%s %s%s", number.text, things, step->own.blocks == 1 ? "" : "s");
}

char *holder_words_step(const struct holdings *holdings, const struct holder *step) {
    g_autofree char *blocks = describe_blocks(step, holdings_class(holdings, step));
    const struct frame *origin = holdings_origin(holdings, step);
    if (!origin) return g_steal_pointer(&blocks);
    g_autofree char *function = words_function(origin);
    return g_strdup_printf("%s from %s", blocks, function);
}

char *holder_words_path(const struct holdings *holdings, const struct holder *step) {
    GString *path = g_string_new(holdings_root(holdings, step->root)->name);
    g_autoptr(GPtrArray) steps = holder_steps_to(step);
    for (guint i = 0; i < steps->len; i++) {
        g_autofree char *words = holder_words_step(holdings, g_ptr_array_index(steps, i));
        g_string_append_printf(path, " -> %s", words);
    }
    return g_string_free(path, false);
}

char *holder_words_main_path(const struct holdings *holdings, const struct holder *root) {
    const struct holder *last = root->child;
    for (int steps = 1; last->child && last->child->total.bytes >= root->total.bytes / 4; steps++) {
        if (steps == MAIN_PATH_STEPS) {
            g_autofree char *path = holder_words_path(holdings, last);
            return g_strconcat(path, " -> ...", NULL);
        }
        last = last->child;
    }
    return holder_words_path(holdings, last);
}

char *holder_words_root(const struct holdings *holdings, const struct holder *root) {
    GString *words = g_string_new(words_count(root->total.blocks, "block").text);
    const struct module *module = holdings_root(holdings, root->root)->module;
    if (module) g_string_append_printf(words, " under a global of %s", module->name);
    if (root->shared_bytes == 0)
        return g_string_free(g_string_append(words, ", held by nothing else"), false);

    g_string_append_printf(words, "; %s can also be reached from %s",
                           root->shared_bytes == root->total.bytes ? "all"
                                                                   : words_bytes(root->shared_bytes).text,
                           holdings_root(holdings, root->also_from)->name);
    return g_string_free(words, false);
}
