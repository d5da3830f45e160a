// many_stacks LEAKS: loses that many blocks, each from a stack of its own, and keeps a list of 50.
#include <stdlib.h>

struct item {
    struct item *next;
    char text[200];
};

struct item *recent_items;

typedef void stage(unsigned route, size_t size);
static stage *const stages[10];

// The decimal digits of the route name the functions on the way.
#define STAGE(name)                                                                                          \
    __attribute__((noinline)) static void name(unsigned route, size_t size) {                                \
        void *volatile block = NULL;                                                                         \
        if (route == 0)                                                                                      \
            block = malloc(size);                                                                            \
        else                                                                                                 \
            stages[route % 10](route / 10, size);                                                            \
        block = NULL;                                                                                        \
    }

// NOLINTBEGIN(clang-analyzer-unix.Malloc)
STAGE(read_config)
STAGE(parse_header)
STAGE(handle_request)
STAGE(decode_body)
STAGE(run_query)
STAGE(render_page)
STAGE(load_plugin)
STAGE(open_session)
STAGE(copy_row)
STAGE(format_reply)
// NOLINTEND(clang-analyzer-unix.Malloc)

static stage *const stages[10] = {read_config, parse_header, handle_request, decode_body, run_query,
                                  render_page, load_plugin,  open_session,   copy_row,    format_reply};

__attribute__((noinline)) static void remember_item(void) {
    struct item *item = calloc(1, sizeof *item); // </script><img src=x> must stay text
    item->next = recent_items;
    recent_items = item;
}

int main(int argc, char **argv) {
    unsigned leaks = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    for (unsigned i = 0; i < leaks; i++) stages[i % 10](i / 10, 16 + 100000 / (i + 1));
    for (volatile int i = 0; i < 50; i++) remember_item();
    return 0;
}
