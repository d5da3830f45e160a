// Folded stacks, as flame graph tools read them: "lost;main;load_config;ring_new 212".
#include "analysis/changes.h"
#include "render/render.h"
#include "render/words.h"

#include <inttypes.h>

// The format has no escapes. A semicolon would end the name, and a newline the stack.
static char *folded_name(const struct frame *frame) {
    g_autofree char *raw = words_function(frame);
    char *name = g_utf8_make_valid(raw, -1);
    for (char *at = name; *at; at++)
        if (*at == ';' || g_ascii_iscntrl(*at)) *at = *at == ';' ? ':' : '?';
    return name;
}

static void write_stack(GHashTable *names, enum memory_kind kind, const struct stack *stack, uint64_t bytes,
                        FILE *out) {
    if (bytes == 0) return;
    fputs(memory_kind_name(kind), out);
    for (uint32_t i = stack->shown; i-- > 0;) {
        char *name = g_hash_table_lookup(names, stack->frames[i]);
        if (!name) {
            name = folded_name(stack->frames[i]);
            g_hash_table_insert(names, (gpointer)stack->frames[i], name);
        }
        fputc(';', out);
        fputs(name, out);
    }
    fprintf(out, " %" PRIu64 "\n", bytes);
}

void render_folded(const struct result *result, G_GNUC_UNUSED const struct render_options *options,
                   FILE *out) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const GPtrArray *sites = result_all_sites(result);
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = g_ptr_array_index(sites, i);
        write_stack(names, MEMORY_LOST, &site->stack, site_ever_lost(site).bytes, out);
        write_stack(names, MEMORY_REACHABLE, &site->stack, site->reachable.bytes, out);
    }
}
