#include "leaks_builder.h"

GString *builder_new(void) {
    struct leaks_header header = {.version = LEAKS_VERSION};
    memcpy(header.magic, LEAKS_MAGIC, sizeof header.magic);
    return g_string_new_len((const char *)&header, sizeof header);
}

void builder_record(GString *file, uint32_t tag, const void *payload, size_t size) {
    struct leaks_record record = {.tag = tag, .size = size};
    g_string_append_len(file, (const char *)&record, sizeof record);
    g_string_append_len(file, payload, (gssize)size);
    while (file->len % LEAKS_ALIGNMENT != 0) g_string_append_c(file, '\0');
}

static void record_with_strings(GString *file, uint32_t tag, const void *fixed, size_t size,
                                const char *const *strings) {
    g_autoptr(GString) payload = g_string_new_len(fixed, (gssize)size);
    for (; *strings; strings++) g_string_append_len(payload, *strings, (gssize)strlen(*strings) + 1);
    builder_record(file, tag, payload->str, payload->len);
}

void builder_process(GString *file, struct leaks_process header, const char *path, const char *argument,
                     uint32_t site_count) {
    record_with_strings(file, LEAKS_PROCESS, &header, sizeof header,
                        (const char *[]){path, path, argument, NULL});
    struct leaks_module module = {.build_id_size = 2, .build_id = {0xab, 0xcd}};
    record_with_strings(file, LEAKS_MODULE, &module, sizeof module, (const char *[]){"/nowhere/app", NULL});
    leaks_address *frames = g_new(leaks_address, site_count);
    struct leaks_site *sites = g_new(struct leaks_site, site_count);
    for (uint32_t i = 0; i < site_count; i++) {
        frames[i] = 0x100 + i;
        sites[i] = (struct leaks_site){.first_frame = i, .frame_count = 1, .reachable = {1, 10}};
    }
    builder_record(file, LEAKS_FRAMES, frames, site_count * sizeof *frames);
    builder_record(file, LEAKS_SITES, sites, site_count * sizeof *sites);
    g_free(frames);
    g_free(sites);
}

GBytes *builder_finish(GString *file) {
    uint64_t checksum = leaks_checksum(0, file->str, file->len);
    builder_record(file, LEAKS_END, &checksum, sizeof checksum);
    return g_string_free_to_bytes(file);
}

struct recording *builder_recording(GString *file) {
    g_autoptr(GBytes) bytes = builder_finish(file);
    struct recording *recording = recording_new();
    GError *error = NULL;
    if (!recording_add_bytes(recording, bytes, "the test's file", &error)) g_error("%s", error->message);
    return recording;
}
