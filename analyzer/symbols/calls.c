#include "symbols/calls.h"

#include "symbols/branches.h"
#include "symbols/module.h"
#include "symbols/plain_name.h"

#include <string.h>

// Past these, a search for tail calls gives up and leaves a gap.
enum { TAIL_CALLS_MAX = 8, SEARCH_FUNCTIONS_MAX = 512 };

struct calls {
    struct symbolizer *symbolizer;
    GHashTable *branches; // a module -> struct branches
    GHashTable *steps;    // struct step_key -> struct call_step
};

struct step_key {
    const void *caller;
    const void *callee; // a frame, or the allocator's symbol
};

static guint step_key_hash(gconstpointer data) {
    const struct step_key *key = data;
    return g_direct_hash(key->caller) * 31 + g_direct_hash(key->callee);
}

static gboolean step_key_equal(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(struct step_key)) == 0;
}

struct calls *calls_new(struct symbolizer *symbolizer) {
    struct calls *calls = g_new(struct calls, 1);
    calls->symbolizer = symbolizer;
    calls->branches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)branches_free);
    calls->steps = g_hash_table_new_full(step_key_hash, step_key_equal, g_free, g_free);
    return calls;
}

void calls_free(struct calls *calls) {
    g_hash_table_unref(calls->branches);
    g_hash_table_unref(calls->steps);
    g_free(calls);
}

static const struct branches *branches_of(struct calls *calls, const struct module *module) {
    struct branches *branches = g_hash_table_lookup(calls->branches, module);
    if (branches) return branches;
    branches = branches_new(module_binary(module), module_separate_symbols(module));
    g_hash_table_insert(calls->branches, (void *)module, branches);
    return branches;
}

// A runtime may be installed anywhere, as that of a compiler in /opt is.
static bool is_foreign(const struct module *module) {
    return module->is_system || module->is_runtime;
}

// ---- Routes: arrays of names, outermost first, in which NULL is a gap ----

static void route_add_place(GPtrArray *route, const struct module *module, uint64_t address) {
    const struct location *location = module_locate(module, address);
    for (uint32_t i = location->count; i-- > 0;) {
        const struct frame *frame = &location->frames[i];
        const char *name = frame->function && frame->is_own ? plain_name(frame->function) : NULL;
        if (name) g_ptr_array_add(route, (void *)name);
    }
    // Only debug information tells what was inlined.
    if (!location->frames[0].path) g_ptr_array_add(route, NULL);
}

// A function whose inside is not known.
static void route_add_symbol(GPtrArray *route, struct calls *calls, const char *symbol) {
    const char *name = plain_name(symbolizer_demangle(calls->symbolizer, symbol));
    if (name) g_ptr_array_add(route, (void *)name);
    g_ptr_array_add(route, NULL);
}

// ---- The search for the tail calls between a call's target and the frame that it led to ----

struct search {
    struct calls *calls;
    const struct process *process;
    const struct frame *callee; // or NULL
    const char *allocator;
    GPtrArray *route;  // the one being tried
    GPtrArray *agreed; // what all the routes found so far start with; NULL if there are none
    bool uncertain;
    unsigned functions;
};

struct place {
    const struct module *module; // NULL if unknown
    uint64_t address;
};

static struct place find_entry(const struct search *search, const char *symbol) {
    struct calls *calls = search->calls;
    struct place place = {.module = search->callee ? search->callee->module : NULL};
    if (place.module) place.address = branches_entry(branches_of(calls, place.module), symbol);
    for (uint64_t i = 0; !place.address && i < search->process->module_count; i++) {
        place.module = symbolizer_module(calls->symbolizer, search->process, i << LEAKS_MODULE_SHIFT);
        if (!is_foreign(place.module))
            place.address = branches_entry(branches_of(calls, place.module), symbol);
    }
    return place.address ? place : (struct place){0};
}

static void accept_route(struct search *search) {
    if (!search->agreed) search->agreed = g_ptr_array_copy(search->route, NULL, NULL);
    unsigned same = 0;
    while (same < MIN(search->agreed->len, search->route->len) &&
           search->agreed->pdata[same] == search->route->pdata[same])
        same++;
    if (same < MAX(search->agreed->len, search->route->len)) search->uncertain = true;
    g_ptr_array_set_size(search->agreed, (int)same);
}

static const struct frame *outermost(const struct location *location) {
    return &location->frames[location->count - 1];
}

static bool is_callee(const struct search *search, struct place function, uint64_t size) {
    const struct frame *callee = search->callee;
    if (!callee || callee->module != function.module) return false;
    if (callee->address - function.address < size) return true;
    // The frame may be in a part that the compiler split off.
    const struct frame *entry = outermost(module_locate(function.module, function.address));
    return entry->symbol && callee->symbol && strcmp(entry->symbol, callee->symbol) == 0;
}

// A library's header may choose another entry point when optimising, as GLib's g_new() does between
// g_malloc_n() and g_malloc(). The exported function that they end up in is the same.
static const char *system_function(const struct search *search, const char *import) {
    const struct module *module = search->callee->module;
    struct symbol symbol;
    bool exported = module_symbol_at(module, SYMBOL_FUNCTION, search->callee->address, &symbol) &&
                    branches_entry(branches_of(search->calls, module), symbol.name) == symbol.start;
    return exported ? symbol.name : import;
}

// Where a branch leads in the user's code. If it leaves that code, the route ends here.
static struct place follow(struct search *search, const struct module *module, const struct branch *branch) {
    if (!branch->import) return (struct place){module, branch->to};
    const struct frame *callee = search->callee;
    bool to_allocator = strcmp(branch->import, search->allocator) == 0;
    if (to_allocator || branch->to_runtime) {
        if (callee ? callee->module->is_runtime && !to_allocator : to_allocator) accept_route(search);
        return (struct place){0};
    }
    struct place entry = find_entry(search, branch->import);
    if (!callee || !entry.module || !is_foreign(entry.module)) return entry;
    unsigned length = search->route->len;
    route_add_symbol(search->route, search->calls, system_function(search, branch->import));
    accept_route(search);
    g_ptr_array_set_size(search->route, (int)length);
    return (struct place){0};
}

// False if no function starts there.
// NOLINTNEXTLINE(misc-no-recursion): at most TAIL_CALLS_MAX deep
static bool explore(struct search *search, struct place function, unsigned depth) {
    struct calls *calls = search->calls;
    struct symbol symbol;
    if (!function.module || !module_symbol_at(function.module, SYMBOL_FUNCTION, function.address, &symbol) ||
        symbol.start != function.address)
        return false;
    if (is_callee(search, function, symbol.size)) {
        accept_route(search);
        return true;
    }
    if (depth == TAIL_CALLS_MAX || ++search->functions > SEARCH_FUNCTIONS_MAX) {
        search->uncertain = true;
        return true;
    }
    g_autoptr(GArray) jumps =
        branches_leaving(branches_of(calls, function.module), symbol.start, symbol.size);
    unsigned length = search->route->len;
    for (unsigned i = 0; i < jumps->len; i++) {
        const struct branch *jump = &g_array_index(jumps, struct branch, i);
        route_add_place(search->route, function.module, jump->from);
        explore(search, follow(search, function.module, jump), depth + 1);
        g_ptr_array_set_size(search->route, (int)length);
    }
    return true;
}

// Adds the functions that the call in `caller` went through.
static void route_add_tail_calls(GPtrArray *route, struct search *search, const struct frame *caller) {
    struct branch call;
    bool direct = branches_call(branches_of(search->calls, caller->module), caller->address, &call);
    struct place target = direct ? follow(search, caller->module, &call) : (struct place){0};
    bool named = explore(search, target, 0);
    if (search->agreed && search->agreed->len) {
        g_ptr_array_extend(route, search->agreed, NULL, NULL);
    } else if (named && (!search->agreed || search->uncertain)) {
        const struct frame *entry = outermost(module_locate(target.module, target.address));
        if (entry->symbol && entry->is_own) route_add_symbol(route, search->calls, entry->symbol);
    } else if (!search->agreed && direct && call.import && !call.to_runtime) {
        route_add_symbol(route, search->calls, call.import);
    }
    if (!search->agreed || search->uncertain) g_ptr_array_add(route, NULL);
}

// The start-up code calls main through a pointer, and main may end in a tail call.
static void route_add_main(GPtrArray *route, struct search *search) {
    if (!search->callee || is_foreign(search->callee->module)) return;
    explore(search, find_entry(search, "main"), 0);
    if (!search->agreed) return;
    g_ptr_array_extend(route, search->agreed, NULL, NULL);
    if (search->uncertain) g_ptr_array_add(route, NULL);
}

static struct call_step *step_of_route(const GPtrArray *route) {
    struct call_step *step = g_malloc0(sizeof *step + MIN(route->len, CALL_STEP_MAX) * sizeof *step->names);
    for (unsigned i = route->len; i-- > 0 && step->count < CALL_STEP_MAX;) {
        const char *name = route->pdata[i];
        if (name) {
            step->gaps |= (uint32_t)step->gap_after << step->count;
            step->names[step->count++] = name;
        }
        step->gap_after = !name;
    }
    return step;
}

const struct call_step *calls_step(struct calls *calls, const struct process *process,
                                   const struct frame *caller, const struct frame *callee,
                                   const char *allocator, bool is_startup) {
    struct step_key key = {caller, callee ? (const void *)callee : allocator};
    struct call_step *step = g_hash_table_lookup(calls->steps, &key);
    if (step) return step;

    g_autoptr(GPtrArray) route = g_ptr_array_new();
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    struct search search = {calls, process, callee, allocator, .route = tried};
    if (is_startup) {
        route_add_main(route, &search);
    } else if (!is_foreign(caller->module)) {
        route_add_place(route, caller->module, caller->address);
        route_add_tail_calls(route, &search, caller);
    } else if (!caller->module->is_runtime || (callee && !is_foreign(callee->module))) {
        g_ptr_array_add(route, NULL); // a callback may have ended in a tail call
    }
    if (search.agreed) g_ptr_array_unref(search.agreed);
    step = step_of_route(route);
    struct step_key *kept = g_new(struct step_key, 1);
    *kept = key;
    g_hash_table_insert(calls->steps, kept, step);
    return step;
}
