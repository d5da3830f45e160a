#include "symbols/debug_info.h"

#include "symbols/dwarf_file.h"
#include "symbols/spans.h"
#include "symbols/split_dwarf.h"

#include <dwarf.h>

enum { MAX_NESTING = 1024, MAX_LOCAL_SCOPES = 8 };
#define NO_PARENT UINT32_MAX

// The units of a file, the functions of a unit, or the inlined calls of a function.
struct scopes {
    GArray *spans;
    GArray *items; // struct scope
};

struct scope {
    Dwarf_Die die;
    uint32_t parent;      // the inlined call that this one is inside, or NO_PARENT
    bool searched_deeply; // a unit: `inside` has the functions of local classes too
    struct scopes inside; // empty until first needed
};

struct debug_info {
    struct dwarf_file file;
    struct scopes units;
    GHashTable *qualified_names; // by the address of a declaration
};

static struct scopes scopes_new(void) {
    return (struct scopes){spans_new(), g_array_new(FALSE, FALSE, sizeof(struct scope))};
}

static struct scope *scopes_at(const struct scopes *scopes, uint32_t index) {
    return index == NO_PARENT ? NULL : &g_array_index(scopes->items, struct scope, index);
}

// NOLINTNEXTLINE(misc-no-recursion): three levels deep
static void scopes_clear(struct scopes *scopes) {
    if (!scopes->items) return;
    for (uint32_t i = 0; i < scopes->items->len; i++) scopes_clear(&scopes_at(scopes, i)->inside);
    g_clear_pointer(&scopes->items, g_array_unref);
    g_clear_pointer(&scopes->spans, g_array_unref);
}

// Returns the new scope's index, or `parent` if the entry has no code.
static uint32_t scopes_add(struct scopes *scopes, Dwarf_Die *die, uint32_t parent) {
    guint had = scopes->spans->len;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1) spans_add(scopes->spans, start, end, scopes->items->len); // else the linker dropped it
    if (scopes->spans->len == had) return parent;
    struct scope scope = {.die = *die, .parent = parent};
    g_array_append_val(scopes->items, scope);
    return scopes->items->len - 1;
}

// A range of an inlined call may start before, or end after, the adjoining ranges of the call around it, so
// the innermost is the one that came last in the tree, not the shortest.
static struct scope *scopes_find(const struct scopes *scopes, uint64_t address) {
    const struct span *span = spans_find(scopes->spans, address);
    if (!span) return NULL;
    uint32_t last = 0;
    for (; span; span = spans_next(scopes->spans, span, address)) last = MAX(last, span->item);
    return scopes_at(scopes, last);
}

static bool may_hold_functions(int tag, bool deeply) {
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module: return true;
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type: return deeply;
    default: return false;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static void add_functions(struct scopes *functions, Dwarf_Die *outer, bool deeply, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(outer, &die) != 0) return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) scopes_add(functions, &die, NO_PARENT);
        if (may_hold_functions(tag, deeply)) add_functions(functions, &die, deeply, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static void add_inlined_calls(struct scopes *calls, Dwarf_Die *outer, uint32_t parent, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(outer, &die) != 0) return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            add_inlined_calls(calls, &die, scopes_add(calls, &die, parent), depth + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            add_inlined_calls(calls, &die, parent, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(struct debug_info *info, struct scope *unit, bool deeply) {
    Dwarf_Die full = unit->die;
    g_autofree char *fault = NULL;
    if (split_dwarf_is_skeleton(&unit->die) &&
        !split_dwarf_find_unit(&unit->die, info->file.anchor, &full, &fault) && !info->file.fault)
        info->file.fault = g_steal_pointer(&fault);
    scopes_clear(&unit->inside);
    unit->inside = scopes_new();
    unit->searched_deeply = deeply;
    add_functions(&unit->inside, &full, deeply, 0);
    spans_sort(unit->inside.spans);
}

static struct scope *function_at(struct debug_info *info, struct scope *unit, uint64_t address) {
    if (!unit->inside.items) index_unit(info, unit, false);
    struct scope *function = scopes_find(&unit->inside, address);
    if (!function && !unit->searched_deeply) {
        index_unit(info, unit, true);
        function = scopes_find(&unit->inside, address);
    }
    if (function && !function->inside.items) {
        function->inside = scopes_new();
        add_inlined_calls(&function->inside, &function->die, NO_PARENT, 0);
        spans_sort(function->inside.spans);
    }
    return function;
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool returns_no_pointer(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Die die;
    if (dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_type, &attribute), &die))
        return dwarf_peel_type(&die, &die) == 0 &&
               (dwarf_tag(&die) == DW_TAG_base_type || dwarf_tag(&die) == DW_TAG_enumeration_type);
    // With -g1 no function has a type, and none has a prototype, parameters or variables either.
    if (dwarf_hasattr_integrate(function, DW_AT_prototyped)) return true;
    return dwarf_child(function, &die) == 0 &&
           (dwarf_tag(&die) == DW_TAG_formal_parameter || dwarf_tag(&die) == DW_TAG_variable);
}

static void take_function(struct source_place *place, Dwarf_Die *function) {
    place->returns_no_pointer = returns_no_pointer(function);
    place->name = text_of(function, DW_AT_name);
    place->qualified_name = NULL;
    place->linkage_name = text_of(function, DW_AT_linkage_name);
    if (!place->linkage_name) place->linkage_name = text_of(function, DW_AT_MIPS_linkage_name);
}

static Dwarf_Die declaration_of(Dwarf_Die die) {
    Dwarf_Attribute link;
    for (int step = 0; step < MAX_NESTING; step++)
        if (!(dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&die, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &die))
            break;
    return die;
}

// Entries lie in the order of the tree, so the child that holds another is the last one before it.
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *target) {
    if (dwarf_child(scope, scope) != 0) return false;
    Dwarf_Die next;
    while (dwarf_siblingof(scope, &next) == 0 && next.addr <= target->addr) *scope = next;
    return scope->addr < target->addr;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_LOCAL_SCOPES
static void append_qualified_name(GString *text, Dwarf_Die *function, int depth) {
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die scope;
    if (depth > MAX_LOCAL_SCOPES || !dwarf_diecu(&declaration, &scope, NULL, NULL)) return;
    size_t start = text->len;
    while (step_towards(&scope, &declaration)) {
        int tag = dwarf_tag(&scope);
        const char *name = dwarf_diename(&scope);
        if (tag == DW_TAG_lexical_block) continue;
        if (tag == DW_TAG_subprogram) {
            g_string_truncate(text, start);
            append_qualified_name(text, &scope, depth + 1);
        } else {
            const char *unnamed = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
            g_string_append(text, name && *name != '<' ? name : unnamed);
        }
        g_string_append(text, "::");
    }
    const char *name = text_of(&declaration, DW_AT_name);
    g_string_append(text, name ? name : "?");
}

static const char *qualified_name_of(struct debug_info *info, Dwarf_Die *call) {
    Dwarf_Die unit; // not the skeleton, which names no language
    int language = dwarf_diecu(call, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    if (is_c || dwarf_hasattr_integrate(call, DW_AT_external)) return NULL;
    void *key = declaration_of(*call).addr;
    char *name = g_hash_table_lookup(info->qualified_names, key);
    if (!name) {
        GString *text = g_string_new(NULL);
        append_qualified_name(text, call, 0);
        name = g_string_free(text, false);
        g_hash_table_insert(info->qualified_names, key, name);
    }
    return name;
}

static void take_call_site(struct source_place *place, Dwarf_Die *unit, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    Dwarf_Files *files = NULL;
    bool has_file = dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
                    dwarf_getsrcfiles(unit, &files, NULL) == 0;
    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    place->file = has_file ? dwarf_filesrc(files, file, NULL, NULL) : NULL;
    place->line = (uint32_t)line;
}

void debug_info_find(struct debug_info *info, uint64_t address, GArray *places) {
    struct scope *unit = scopes_find(&info->units, address);
    if (!unit) return;
    struct source_place place = {.folder = text_of(&unit->die, DW_AT_comp_dir)};
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0) {
        place.file = dwarf_linesrc(row, NULL, NULL);
        place.line = (uint32_t)line;
    }
    struct scope *function = function_at(info, unit, address);
    if (function) {
        for (struct scope *call = scopes_find(&function->inside, address); call;
             call = scopes_at(&function->inside, call->parent)) {
            take_function(&place, &call->die);
            if (place.name && !place.linkage_name) place.qualified_name = qualified_name_of(info, &call->die);
            g_array_append_val(places, place);
            take_call_site(&place, &unit->die, &call->die);
        }
        take_function(&place, &function->die);
    }
    g_array_append_val(places, place);
}

const char *debug_info_fault(const struct debug_info *info) {
    return info->file.fault;
}

static void add_units(struct debug_info *info) {
    Dwarf_Die die;
    uint8_t type = 0;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(info->file.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;) {
        // libdw takes a skeleton of DWARF 4 for a split unit if it has children.
        if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile)
            scopes_add(&info->units, &die, NO_PARENT);
    }
    spans_sort(info->units.spans);
}

struct debug_info *debug_info_open(struct elf_file *file, const struct elf_file *binary,
                                   struct finder *finder) {
    if (!elf_file_has_dwarf(file)) return NULL;
    struct debug_info *info = g_new0(struct debug_info, 1);
    dwarf_file_open(&info->file, file, binary, finder);
    info->qualified_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    info->units = scopes_new();
    if (info->file.dwarf) add_units(info);
    return info;
}

void debug_info_close(struct debug_info *info) {
    if (!info) return;
    scopes_clear(&info->units);
    g_hash_table_unref(info->qualified_names);
    dwarf_file_close(&info->file);
    g_free(info);
}
