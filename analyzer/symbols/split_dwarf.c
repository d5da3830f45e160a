#include "symbols/split_dwarf.h"

#include "symbols/compressed.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#define FIRST_WITH_PACKAGES "0.191"
enum { SAMPLED_UNITS = 16 };

static bool exists(const char *path) {
    return path && g_file_test(path, G_FILE_TEST_EXISTS);
}

bool split_dwarf_is_possible(const struct elf_file *file) {
    return elf_file_named_section(file, ".debug_addr") || elf_file_named_section(file, ".zdebug_addr");
}

static const char *dwo_name(Dwarf_Die *unit) {
    Dwarf_Attribute name;
    bool has_name = dwarf_attr(unit, DW_AT_dwo_name, &name) || dwarf_attr(unit, DW_AT_GNU_dwo_name, &name);
    return has_name ? dwarf_formstring(&name) : NULL;
}

bool split_dwarf_is_skeleton(Dwarf_Die *unit) {
    return dwo_name(unit);
}

static char *path_from(const char *folder, const char *path) {
    if (!path || strcmp(path, ".") == 0) return g_strdup(folder);
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

// Where libdw looks for one unit.
struct places {
    char *package;
    char *beside;   // the .dwo file, from the anchor's folder
    char *as_built; // from the compiler's working folder, which may itself be relative
};

static struct places places_of(Dwarf_Die *skeleton, const char *anchor) {
    Dwarf_Attribute attribute;
    g_autofree char *folder = g_path_get_dirname(anchor);
    g_autofree char *build_folder =
        path_from(folder, dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)));
    return (struct places){g_strconcat(anchor, ".dwp", NULL), path_from(folder, dwo_name(skeleton)),
                           path_from(build_folder, dwo_name(skeleton))};
}

static void places_clear(struct places *places) {
    g_free(places->package);
    g_free(places->beside);
    g_free(places->as_built);
}

// The one that has a file, or NULL.
static const char *places_found(const struct places *places) {
    if (exists(places->package)) return places->package;
    if (exists(places->as_built)) return places->as_built;
    return exists(places->beside) ? places->beside : NULL;
}

// One unit may lack its file, so several are tried.
static bool leads_to_files(Dwarf *dwarf, const char *anchor) {
    bool found = false;
    unsigned tried = 0;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; !found && tried < SAMPLED_UNITS &&
                                dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        if (!split_dwarf_is_skeleton(&die)) continue;
        struct places places = places_of(&die, anchor);
        found = places_found(&places);
        places_clear(&places);
        tried++;
    }
    return found;
}

static bool has_skeletons(Dwarf *dwarf) {
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (split_dwarf_is_skeleton(&die)) return true;
    return false;
}

// A reproducible build names its files from the top of the build tree, and the binary may lie anywhere
// below. So each folder above the binary is tried too.
char *split_dwarf_anchor(Dwarf *dwarf, const struct elf_file *file, const struct elf_file *binary) {
    g_autofree char *own = elf_file_real_path(file);
    g_autofree char *package = g_strconcat(own, ".dwp", NULL);
    if (exists(package) || !has_skeletons(dwarf)) return g_steal_pointer(&own);
    g_autofree char *path = elf_file_real_path(binary ? binary : file);
    for (char *end = NULL; (end = strrchr(path, '/')); *end = '\0')
        if (leads_to_files(dwarf, path)) return g_steal_pointer(&path);
    return g_steal_pointer(&own);
}

// The names come from the binary, and libdw would wait on a FIFO, or unpack any amount.
static bool is_safe_to_open(const char *path, char **fault) {
    if (exists(path) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        *fault = g_strdup_printf("split DWARF in %s, but that is not a regular file", path);
        return false;
    }
    struct elf_file *file = elf_file_open(path);
    g_autofree char *excess = NULL;
    if (file && !compressed_check_size(file, &excess))
        *fault = g_strdup_printf("split DWARF in %s, but that has %s", path, excess);
    elf_file_close(file);
    return !excess;
}

static char *explain(const struct places *places) {
    const char *version = dwfl_version(NULL);
    const char *found = places_found(places);
    if (!found) return g_strdup_printf("split DWARF in %s, but that was not found", places->as_built);
    if (found == places->package && strverscmp(version, FIRST_WITH_PACKAGES) < 0)
        return g_strdup_printf("split DWARF in %s, but reading that takes elfutils %s, and this is %s", found,
                               FIRST_WITH_PACKAGES, version);
    return g_strdup_printf("split DWARF in %s, but that is of another build, or elfutils %s cannot read it",
                           found, version);
}

bool split_dwarf_find_unit(Dwarf_Die *skeleton, const char *anchor, Dwarf_Die *unit, char **fault) {
    if (!anchor) { // libdw would follow the container's paths in our root
        *fault = g_strdup("split DWARF, but that is not read from a container");
        return false;
    }
    struct places places = places_of(skeleton, anchor);
    bool found = false;
    if (is_safe_to_open(places.package, fault) && is_safe_to_open(places.beside, fault) &&
        is_safe_to_open(places.as_built, fault)) {
        uint8_t type = 0;
        Dwarf_Die split = {0};
        dwarf_cu_info(skeleton->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
        found = type == DW_UT_skeleton && split.addr;
        if (found)
            *unit = split;
        else
            *fault = explain(&places);
    }
    places_clear(&places);
    return found;
}
