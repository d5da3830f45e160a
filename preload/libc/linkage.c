#include "libc/linkage.h"

#include "libc/glibc.h"
#include "libc/module_list.h"
#include "libc/symbols.h"
#include "os/clock.h"

static const char *const malloc_family[] = {
    "malloc", "calloc",  "realloc",       "free",           "memalign",
    "valloc", "pvalloc", "aligned_alloc", "posix_memalign", "malloc_usable_size"};
static const char *const signal_family[] = {"sigaction", "signal",      "bsd_signal",
                                            "ssignal",   "sysv_signal", "__sysv_signal",
                                            "sigset",    "sigaltstack", "__longjmp_chk"};

struct range linkage_rewritten;

static bool find_images(struct image *libc, struct image *library) {
    return glibc_find_image(libc) && image_find((uintptr_t)malloc_family, library);
}

static bool defines(const struct link_map *map, const char *name) {
    return symbols_find_export(map, name, NULL) != NULL;
}

static bool defines_an_operator(const struct link_map *map) {
    static const char *const replaceable[] = {
        "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZnwmSt11align_val_t", "_ZdlPvSt11align_val_t"};
    for (size_t i = 0; i < COUNT_OF(replaceable); i++)
        if (defines(map, replaceable[i])) return true;
    return false;
}

struct linkage linkage_inspect(void) {
    struct linkage linkage = {0};
    struct image libc;
    struct image library;
    if (!find_images(&libc, &library)) return linkage;
    const struct link_map *map = module_list_first();
    for (; map && map != library.map; map = map->l_next) {
        linkage.after_libc |= map == libc.map;
        linkage.own_malloc |= defines(map, "malloc");
        linkage.own_operators |= defines_an_operator(map);
    }
    for (map = library.map->l_next; map && !linkage.own_operators; map = map->l_next) {
        if (!defines(map, "_Znwm")) continue;
        linkage.own_operators = !defines(map, "__cxa_throw") && !defines(map, "malloc");
        break;
    }
    return linkage;
}

// A library that stands between ours and libc would find our function as its next one, and call us back.
static bool is_wrapped_after(const struct image *library, const struct image *libc, const char *name) {
    for (const struct link_map *map = library->map->l_next; map && map != libc->map; map = map->l_next)
        if (defines(map, name)) return true;
    return false;
}

static struct import ours(const struct image *library, const char *name) {
    return (struct import){name, (void (*)(void))symbols_find_function(library->map, name, NULL)};
}

void linkage_redirect_libc(bool with_malloc) {
    struct image libc;
    struct image library;
    if (!find_images(&libc, &library)) return;
    struct import functions[COUNT_OF(malloc_family) + COUNT_OF(signal_family)];
    size_t count = 0;
    for (size_t i = 0; with_malloc && i < COUNT_OF(malloc_family); i++)
        functions[count++] = ours(&library, malloc_family[i]);
    for (size_t i = 0; i < COUNT_OF(signal_family); i++)
        if (!is_wrapped_after(&library, &libc, signal_family[i]))
            functions[count++] = ours(&library, signal_family[i]);
    linkage_rewritten = symbols_redirect_exports(&libc, functions, count);
}

void linkage_find_clock(void) {
    struct image libc;
    if (glibc_find_image(&libc))
        clock_read_through((clock_reader *)symbols_find_function(libc.map, "clock_gettime", NULL));
}
