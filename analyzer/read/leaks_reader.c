// Reads .leaks files into a recording.
#include "read/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STREAM_CHUNK = 1 << 20 };

static uint64_t padded(uint64_t size) {
    return (size + LEAKS_ALIGNMENT - 1) & ~(uint64_t)(LEAKS_ALIGNMENT - 1);
}

static bool check_header(const char *data, size_t size, const char *name, GError **error) {
    const struct leaks_header *header = (const void *)data;
    if (size == 0) return failure_set(error, "%s is empty", name);
    if (memcmp(data, LEAKS_MAGIC, MIN(size, sizeof header->magic)) != 0)
        return failure_set(error, "%s is not a .leaks file", name);
    if (size < sizeof *header) return failure_set(error, "%s is truncated", name);
    if (header->version > LEAKS_VERSION)
        return failure_set(error,
                           "%s is from a newer leaksweep: it has format version %u, and this one reads %d",
                           name, header->version, LEAKS_VERSION);
    return header->version > 0 || failure_set(error, "%s is corrupt: it has no version", name);
}

// Makes sure that the records lead to LEAKS_END and match its checksum. `end` gets that record's offset.
static bool check_framing(const char *data, size_t size, const char *name, size_t *end, GError **error) {
    size_t at = sizeof(struct leaks_header);
    const struct leaks_record *record = NULL;
    do {
        *end = at;
        record = (const void *)(data + at);
        size_t left = size - at;
        if (left >= sizeof *record && record->tag == 0)
            return failure_set(error, "%s is corrupt: a record has no tag", name);
        if (left < sizeof *record || record->size > left || padded(record->size) > left - sizeof *record)
            return failure_set(error, "%s is truncated", name);
        at += sizeof *record + padded(record->size);
    } while (record->tag != LEAKS_END);

    if (at != size) return failure_set(error, "%s is corrupt: there is data after its end", name);
    const uint64_t *checksum = (const void *)(record + 1);
    if (record->size != sizeof *checksum || *checksum != leaks_checksum(0, data, *end))
        return failure_set(error, "%s is corrupt: its checksum does not match", name);
    return true;
}

struct parser {
    struct recording *recording;
    GBytes *bytes;
    struct process *process; // the open one, or NULL
    size_t records_start;    // of the open process
};

static const char *close_process(struct parser *parser, size_t end) {
    if (!parser->process) return NULL;
    parser->process->records =
        g_bytes_new_from_bytes(parser->bytes, parser->records_start, end - parser->records_start);
    return process_finish(g_steal_pointer(&parser->process));
}

static const char *open_process(struct parser *parser, const char *payload, size_t size) {
    const struct leaks_process *header = (const void *)payload;
    if (size > sizeof *header) {
        g_autoptr(GBytes) command = g_bytes_new_static(payload + sizeof *header, size - sizeof *header);
        parser->process = process_new(*header, command);
    }
    if (!parser->process) return "a process is malformed";
    g_ptr_array_add(parser->recording->processes, parser->process);
    return NULL;
}

static const char *take_run(struct recording *recording, const char *payload, size_t size) {
    size_t fixed = sizeof recording->run;
    if (recording->command || size < fixed || (size > fixed && payload[size - 1] != '\0'))
        return "the run is malformed";
    memcpy(&recording->run, payload, fixed);
    g_autofree const char **command = process_split_strings(payload + fixed, size - fixed);
    recording->command = g_strdupv((char **)command);
    return NULL;
}

static const char *parse_records(struct parser *parser, size_t end) {
    const char *data = g_bytes_get_data(parser->bytes, NULL);
    const char *fault = NULL;
    for (size_t at = sizeof(struct leaks_header), next = 0; at < end && !fault; at = next) {
        const struct leaks_record *record = (const void *)(data + at);
        const char *payload = data + at + sizeof *record;
        next = at + sizeof *record + padded(record->size);
        if (record->tag == LEAKS_RUN) {
            fault = close_process(parser, at);
            if (!fault) fault = take_run(parser->recording, payload, record->size);
        } else if (record->tag == LEAKS_PROCESS) {
            fault = close_process(parser, at);
            if (!fault) fault = open_process(parser, payload, record->size);
            parser->records_start = next;
        } else if (parser->process) {
            fault = process_take_record(parser->process, record->tag, payload, record->size);
        } else if (record->tag <= LEAKS_ROOTS) {
            fault = "a record belongs to no process";
        }
    }
    if (!fault) fault = close_process(parser, end);
    if (!fault && parser->recording->processes->len == 0) fault = "it holds no process";
    return fault;
}

bool recording_add_bytes(struct recording *recording, GBytes *bytes, const char *name, GError **error) {
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autoptr(GBytes) aligned =
        (uintptr_t)data % LEAKS_ALIGNMENT == 0 ? g_bytes_ref(bytes) : g_bytes_new(data, size);
    data = g_bytes_get_data(aligned, NULL);
    size_t end = 0;
    if (!check_header(data, size, name, error) || !check_framing(data, size, name, &end, error)) return false;

    struct parser parser = {.recording = recording_new(), .bytes = aligned};
    const char *fault = parse_records(&parser, end);
    if (fault) {
        recording_free(parser.recording);
        return failure_set(error, "%s is corrupt: %s", name, fault);
    }
    recording_merge(recording, parser.recording);
    return true;
}

// Grows the buffer only as the bytes come, whatever `count` claims.
static bool read_more(FILE *in, GString *buffer, uint64_t count) {
    while (count > 0) {
        size_t had = buffer->len;
        size_t wanted = MIN(count, STREAM_CHUNK);
        g_string_set_size(buffer, had + wanted);
        size_t got = fread(buffer->str + had, 1, wanted, in);
        g_string_truncate(buffer, had + got);
        if (got < wanted) return false;
        count -= got;
    }
    return true;
}

// Stops as soon as the bytes cannot be a .leaks file, since a stream may have no end.
static GBytes *read_stream(FILE *in) {
    GString *buffer = g_string_new(NULL);
    struct leaks_record record = {0};
    bool going = read_more(in, buffer, sizeof(struct leaks_header)) &&
                 check_header(buffer->str, buffer->len, "", NULL);
    while (going && read_more(in, buffer, sizeof record)) {
        bool is_after_end = record.tag == LEAKS_END;
        memcpy(&record, buffer->str + buffer->len - sizeof record, sizeof record);
        going = !is_after_end && record.tag != 0 && read_more(in, buffer, padded(record.size));
    }
    return g_string_free_to_bytes(buffer);
}

// Sets errno on failure.
static GBytes *load(FILE *in) {
    struct stat status;
    if (fstat(fileno(in), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > STREAM_CHUNK) {
        g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fileno(in), false, NULL);
        if (mapped) return g_mapped_file_get_bytes(mapped);
    }
    g_autoptr(GBytes) bytes = read_stream(in);
    return ferror(in) ? NULL : g_steal_pointer(&bytes);
}

bool recording_add_file(struct recording *recording, const char *path, GError **error) {
    bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? "standard input" : path;
    FILE *in = is_input ? stdin : fopen(path, "re");
    g_autoptr(GBytes) bytes = in ? load(in) : NULL;
    if (!bytes) failure_from_errno(error, "cannot read %s", name);
    if (in && !is_input) fclose(in);
    return bytes && recording_add_bytes(recording, bytes, name, error);
}
