#include "roots/mappings.h"

#include "base/file.h"
#include "base/text.h"
#include "os/compiler.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE_BYTES_MIN = 40 };
// /proc/self/maps is empty once the first thread has ended.
static const char MAPS_PATH[] = "/proc/thread-self/maps";

static enum mapping_kind kind_of(const char *name, bool shared) {
    static const struct {
        const char *prefix;
        enum mapping_kind kind;
    } kinds[] = {
        {"anon_inode:[io_uring]", MAPPING_KERNEL_QUEUE},
        {"/[aio]", MAPPING_KERNEL_QUEUE},
        {"[v", MAPPING_DEVICE}, // vdso, vvar, vsyscall
        {"[uprobes]", MAPPING_DEVICE},
        {"[", MAPPING_ANONYMOUS},
        {"/dev/zero", MAPPING_ANONYMOUS},
        {"/anon_hugepage", MAPPING_ANONYMOUS},
        {"/dev/shm/", MAPPING_SHARED_MEMORY},
        {"/dev/hugepages/", MAPPING_SHARED_MEMORY},
        {"/memfd:", MAPPING_SHARED_MEMORY},
        {"/SYSV", MAPPING_SHARED_MEMORY},
        {"/dev/", MAPPING_DEVICE},
        {"/sys/", MAPPING_DEVICE},
        {"/proc/", MAPPING_DEVICE},
        {"/dmabuf", MAPPING_DEVICE},
        {"/secretmem", MAPPING_DEVICE},
        {"/", MAPPING_FILE},
        {"\n", MAPPING_ANONYMOUS},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_after(name, kinds[i].prefix)) continue;
        if (kinds[i].kind == MAPPING_ANONYMOUS && shared) return MAPPING_SHARED_MEMORY;
        return kinds[i].kind == MAPPING_SHARED_MEMORY && !shared ? MAPPING_FILE : kinds[i].kind;
    }
    return MAPPING_DEVICE;
}

// "start-end rwxp offset device inode name"
static struct mapping parse(const char *line, const char **name) {
    struct mapping mapping = {.range.start = text_read_number(&line, 16)};
    line++;
    mapping.range.end = text_read_number(&line, 16);
    mapping.protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
                         (line[3] == 'x' ? PROT_EXEC : 0);
    mapping.shared = line[4] == 's';
    for (int field = 0; field < 4; field++) line += 1 + strcspn(line + 1, " \n");
    *name = line + strspn(line, " ");
    mapping.kind = kind_of(*name, mapping.shared);
    return mapping;
}

// Growing a buffer changes both lists, so read them until nothing had to grow.
static long read_both(struct mappings *mappings, byte_vector *text) {
    for (size_t own_count = memory_list(NULL, 0);;) {
        if (!VECTOR_RESERVE(&mappings->own, own_count + 2) || !VECTOR_RESERVE(text, PAGE_BYTES))
            return -ENOMEM;
        size_t capacity = text->capacity;
        long result = file_read(MAPS_PATH, text);
        if (result < 0) return result;
        mappings->own.count = own_count = memory_list(mappings->own.items, mappings->own.capacity);
        if (text->capacity == capacity && own_count <= mappings->own.capacity) return 0;
    }
}

long mappings_read(struct mappings *mappings) {
    byte_vector text = {0};
    long result = read_both(mappings, &text);
    if (result == 0 && !text.count) result = -ENODATA;
    if (result == 0 && !VECTOR_RESERVE(&mappings->list, text.count / LINE_BYTES_MIN + 1)) result = -ENOMEM;
    for (const char *line = text.items, *end, *name; result == 0 && (end = strchr(line, '\n'));
         line = end + 1)
        if (!VECTOR_PUSH(&mappings->list, parse(line, &name))) result = -ENOMEM;
    VECTOR_FREE(&text);
    return result;
}

bool mappings_read_name(uintptr_t address, char path[PATH_MAX]) {
    byte_vector text = {0};
    bool found = false;
    const char *name;
    for (char *line = file_read(MAPS_PATH, &text) ? NULL : text.items, *end;
         !found && line && (end = strchr(line, '\n')); line = end + 1) {
        if (!range_contains(parse(line, &name).range, address)) continue;
        *end = '\0';
        found = text_format(path, PATH_MAX, "%s", name);
    }
    VECTOR_FREE(&text);
    return found;
}

void mappings_free(struct mappings *mappings) {
    VECTOR_FREE(&mappings->list);
    VECTOR_FREE(&mappings->own);
}

const struct mapping *mappings_find(const struct mappings *mappings, uintptr_t address) {
    size_t low = 0;
    for (size_t high = mappings->list.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct mapping *mapping = &mappings->list.items[middle];
        if (range_contains(mapping->range, address)) return mapping;
        if (address < mapping->range.start)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
