// A profile for pprof: one protocol buffer, laid out as its profile.proto says. The entries of a repeated
// field need not be adjacent, so each string, function and location is written when it is first used.
#include "analysis/changes.h"
#include "render/render.h"
#include "render/words.h"

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE };

struct profile {
    FILE *out;
    // Each gives the number that its key was written under, plus one for strings.
    GHashTable *strings;
    GHashTable *mappings;  // by struct module
    GHashTable *functions; // by the numbers of the name and the file
    GHashTable *locations; // by the innermost struct frame
};

static void put_varint(GString *message, uint64_t number) {
    for (; number >= 0x80; number >>= 7) g_string_append_c(message, (char)(number | 0x80));
    g_string_append_c(message, (char)number);
}

static void put_number(GString *message, unsigned field, uint64_t number) {
    put_varint(message, field << 3 | WIRE_NUMBER);
    put_varint(message, number);
}

// Frees `inner`.
static void put_bytes(GString *message, unsigned field, GString *inner) {
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, inner->len);
    g_string_append_len(message, inner->str, (gssize)inner->len);
    g_string_free(inner, true);
}

static GString *number_pair(unsigned field, uint64_t number, unsigned other_field, uint64_t other_number) {
    GString *message = g_string_new(NULL);
    put_number(message, field, number);
    put_number(message, other_field, other_number);
    return message;
}

// Frees `fields`.
static void write_fields(const struct profile *profile, GString *fields) {
    fwrite(fields->str, 1, fields->len, profile->out);
    g_string_free(fields, true);
}

static void write_entry(const struct profile *profile, unsigned field, GString *entry) {
    GString *fields = g_string_new(NULL);
    put_bytes(fields, field, entry);
    write_fields(profile, fields);
}

static uint64_t known_number(GHashTable *table, gconstpointer key) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
}

static uint64_t new_number(GHashTable *table, gconstpointer key) {
    gsize number = g_hash_table_size(table) + 1;
    g_hash_table_insert(table, (gpointer)key, GSIZE_TO_POINTER(number));
    return number;
}

static uint64_t string_number(const struct profile *profile, const char *text) {
    if (!text) return 0;
    uint64_t number = known_number(profile->strings, text);
    if (number) return number - 1;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    write_entry(profile, PROFILE_STRING, g_string_new(valid));
    return new_number(profile->strings, g_strdup(text)) - 1;
}

static uint64_t mapping_number(const struct profile *profile, const struct module *module) {
    uint64_t number = known_number(profile->mappings, module);
    if (number) return number;
    number = new_number(profile->mappings, module);
    GString *mapping = number_pair(MAPPING_ID, number, MAPPING_HAS_FUNCTIONS, true);
    put_number(mapping, MAPPING_FILE, string_number(profile, module->path));
    put_number(mapping, MAPPING_BUILD_ID, string_number(profile, module->build_id));
    write_entry(profile, PROFILE_MAPPING, mapping);
    return number;
}

static uint64_t function_number(const struct profile *profile, const struct frame *frame) {
    g_autofree char *text = words_function(frame);
    uint64_t name = string_number(profile, text);
    uint64_t file = string_number(profile, frame->path);
    uint64_t number = known_number(profile->functions, GSIZE_TO_POINTER(name << 32 | file));
    if (number) return number;
    number = new_number(profile->functions, GSIZE_TO_POINTER(name << 32 | file));
    GString *function = number_pair(FUNCTION_ID, number, FUNCTION_NAME, name);
    put_number(function, FUNCTION_SYMBOL, string_number(profile, frame->symbol));
    put_number(function, FUNCTION_FILE, file);
    write_entry(profile, PROFILE_FUNCTION, function);
    return number;
}

// `frames` are those at one address: inlined ones, then the function that they are in.
static uint64_t location_number(const struct profile *profile, const struct frame *const *frames,
                                uint32_t count) {
    uint64_t number = known_number(profile->locations, frames[0]);
    if (number) return number;
    number = new_number(profile->locations, frames[0]);
    GString *location = number_pair(LOCATION_ID, number, LOCATION_ADDRESS, frames[0]->address);
    put_number(location, LOCATION_MAPPING, mapping_number(profile, frames[0]->module));
    for (uint32_t i = 0; i < count; i++)
        put_bytes(
            location, LOCATION_LINE,
            number_pair(LINE_FUNCTION, function_number(profile, frames[i]), LINE_NUMBER, frames[i]->line));
    write_entry(profile, PROFILE_LOCATION, location);
    return number;
}

static void write_sample(const struct profile *profile, const struct site *site) {
    GString *locations = g_string_new(NULL);
    const struct stack *stack = &site->stack;
    for (uint32_t first = 0, last = 0; first < stack->shown; first = ++last) {
        while (last + 1 < stack->count && stack->frames[last]->is_inlined) last++;
        put_varint(locations, location_number(profile, stack->frames + first, last - first + 1));
    }
    GString *values = g_string_new(NULL);
    put_varint(values, site_ever_lost(site).blocks);
    put_varint(values, site_ever_lost(site).bytes);
    put_varint(values, site->reachable.blocks);
    put_varint(values, site->reachable.bytes);

    GString *sample = g_string_new(NULL);
    put_bytes(sample, SAMPLE_LOCATIONS, locations);
    put_bytes(sample, SAMPLE_VALUES, values);
    uint64_t key = string_number(profile, "id");
    put_bytes(sample, SAMPLE_LABEL,
              number_pair(LABEL_KEY, key, LABEL_TEXT, string_number(profile, site->id)));
    write_entry(profile, PROFILE_SAMPLE, sample);
}

static void write_sample_type(const struct profile *profile, const char *name, const char *unit) {
    uint64_t number = string_number(profile, name);
    write_entry(profile, PROFILE_SAMPLE_TYPE,
                number_pair(TYPE_NAME, number, TYPE_UNIT, string_number(profile, unit)));
}

void render_pprof(const struct result *result, G_GNUC_UNUSED const struct render_options *options,
                  FILE *out) {
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    struct profile profile = {out, strings, mappings, functions, locations};
    string_number(&profile, ""); // the format wants it first
    write_sample_type(&profile, "lost_objects", "count");
    write_sample_type(&profile, "lost_space", "bytes");
    write_sample_type(&profile, "reachable_objects", "count");
    write_sample_type(&profile, "reachable_space", "bytes");

    const GPtrArray *sites = result_all_sites(result);
    const char *default_type = "reachable_space";
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = g_ptr_array_index(sites, i);
        if (site_ever_lost(site).blocks) default_type = "lost_space";
        if (site_ever_lost(site).blocks || site->reachable.blocks) write_sample(&profile, site);
    }
    uint64_t time =
        result->recording->processes->len ? recording_process(result->recording, 0)->header.time_ns : 0;
    write_fields(&profile, number_pair(PROFILE_TIME, time, PROFILE_DEFAULT_SAMPLE_TYPE,
                                       string_number(&profile, default_type)));
}
