#include "dump/writer.h"

#include <string.h>

void writer_append(struct writer *writer, const void *data, size_t size) {
    writer->failed |= !bytes_append(&writer->bytes, data, size);
}

static void close_record(struct writer *writer) {
    static const char padding[LEAKS_ALIGNMENT];
    if (writer->failed || !writer->record_start) return;
    struct leaks_record *record = (struct leaks_record *)(writer->bytes.items + writer->record_start);
    record->size = writer->bytes.count - writer->record_start - sizeof *record;
    writer_append(writer, padding, -record->size % LEAKS_ALIGNMENT);
    writer->record_start = 0;
}

void writer_open_record(struct writer *writer, enum leaks_tag tag) {
    if (!writer->bytes.count) {
        struct leaks_header header = {.version = LEAKS_VERSION};
        memcpy(header.magic, LEAKS_MAGIC, sizeof header.magic);
        writer_append(writer, &header, sizeof header);
    }
    close_record(writer);
    writer->record_start = writer->bytes.count;
    writer_append(writer, &(struct leaks_record){.tag = tag}, sizeof(struct leaks_record));
}

void writer_add_record(struct writer *writer, enum leaks_tag tag, const void *data, size_t size) {
    if (!size) return;
    writer_open_record(writer, tag);
    writer_append(writer, data, size);
}

bool writer_finish(struct writer *writer) {
    close_record(writer);
    if (writer->failed) return false;
    uint64_t checksum = leaks_checksum(0, writer->bytes.items, writer->bytes.count);
    writer_add_record(writer, LEAKS_END, &checksum, sizeof checksum);
    close_record(writer);
    return !writer->failed;
}
