// Writes a recording as one .leaks file. A process's records go out as they came in, unknown ones too.
#include "read/recording.h"

struct writer {
    FILE *out;
    uint64_t checksum;
};

// `size` is a multiple of eight.
static void put(struct writer *writer, const void *data, size_t size) {
    if (size == 0) return;
    writer->checksum = leaks_checksum(writer->checksum, data, size);
    fwrite(data, 1, size, writer->out);
}

// Frees the payload.
static void put_record(struct writer *writer, enum leaks_tag tag, GString *payload) {
    struct leaks_record record = {.tag = tag, .size = payload->len};
    while (payload->len % LEAKS_ALIGNMENT != 0) g_string_append_c(payload, '\0');
    put(writer, &record, sizeof record);
    put(writer, payload->str, payload->len);
    g_string_free(payload, true);
}

static GString *payload_of(const void *fixed, size_t size) {
    return g_string_new_len(fixed, (gssize)size);
}

void recording_write(const struct recording *recording, FILE *out) {
    struct writer writer = {.out = out};
    struct leaks_header header = {.version = LEAKS_VERSION};
    memcpy(header.magic, LEAKS_MAGIC, sizeof header.magic);
    put(&writer, &header, sizeof header);

    if (recording->command) {
        GString *payload = payload_of(&recording->run, sizeof recording->run);
        for (char **word = recording->command; *word; word++)
            g_string_append_len(payload, *word, (gssize)strlen(*word) + 1);
        put_record(&writer, LEAKS_RUN, payload);
    }
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct process *process = recording_process(recording, i);
        GString *payload = payload_of(&process->header, sizeof process->header);
        g_string_append_len(payload, process->executable, (gssize)g_bytes_get_size(process->command));
        put_record(&writer, LEAKS_PROCESS, payload);
        if (process->records)
            put(&writer, g_bytes_get_data(process->records, NULL), g_bytes_get_size(process->records));
    }
    put_record(&writer, LEAKS_END, payload_of(&writer.checksum, sizeof writer.checksum));
}
