// One page that needs no other file: page/page.html, with the style, the scripts and the data in its slots.
#include "render/page_data.h"

#include <string.h>

#define INCLUDE(file) ".incbin \"page/" file "\"\n"
#define EMBED(name, files)                                                                                   \
    extern const char(name)[] __attribute__((visibility("hidden")));                                         \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection")

EMBED(page_html, INCLUDE("page.html"));
EMBED(page_style, INCLUDE("page.css"));
EMBED(page_script, INCLUDE("elements.js") INCLUDE("flame.js") INCLUDE("stacks.js") INCLUDE("holders.js")
                       INCLUDE("growth.js") INCLUDE("verdict.js"));

// Returns what follows the slot.
static const char *write_up_to(const char *html, const char *slot, FILE *out) {
    const char *found = strstr(html, slot);
    fwrite(html, 1, (size_t)(found - html), out);
    return found + strlen(slot);
}

void render_html(const struct result *result, G_GNUC_UNUSED const struct render_options *options, FILE *out) {
    const char *rest = write_up_to(page_html, "@STYLE@", out);
    fputs(page_style, out);
    rest = write_up_to(rest, "@DATA@", out);
    page_data_write(result, out);
    rest = write_up_to(rest, "@SCRIPT@", out);
    fputs(page_script, out);
    fputs(rest, out);
}
