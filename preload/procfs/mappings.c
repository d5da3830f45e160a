#include "procfs/mappings.h"

#include "base/text.h"
#include "prelude/compiler.h"
#include "procfs/proc_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE_BYTES_MIN = 40, LINE_BYTES_MAX = 2 * PATH_MAX };
// /proc/self/maps is empty once the first thread has ended.
static const char MAPS_PATH[] = "/proc/thread-self/maps";
static const char DETAILS_PATH[] = "/proc/thread-self/smaps";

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
        {"/secretmem", MAPPING_SHARED_MEMORY},
        {"/", MAPPING_FILE},
    };
    if (!*name) return shared ? MAPPING_SHARED_MEMORY : MAPPING_ANONYMOUS;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_after(name, kinds[i].prefix)) continue;
        if (kinds[i].kind == MAPPING_ANONYMOUS && shared) return MAPPING_SHARED_MEMORY;
        return kinds[i].kind == MAPPING_SHARED_MEMORY && !shared ? MAPPING_FILE : kinds[i].kind;
    }
    return MAPPING_DEVICE;
}

// "start-end rwxp offset device inode name"
static struct mapping parse(const char *line) {
    struct mapping mapping = {.range.start = text_read_number(&line, 16)};
    line++;
    mapping.range.end = text_read_number(&line, 16);
    mapping.protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
                         (line[3] == 'x' ? PROT_EXEC : 0);
    mapping.shared = line[4] == 's';
    for (int field = 0; field < 4; field++) line += 1 + strcspn(line + 1, " ");
    mapping.name = line + strspn(line, " ");
    mapping.kind = kind_of(mapping.name, mapping.shared);
    return mapping;
}

// Growing a buffer changes both lists, so read them until nothing had to grow.
static long read_both(struct mappings *mappings, byte_vector *text) {
    for (size_t own_count = memory_list(NULL, 0);;) {
        if (!VECTOR_RESERVE(&mappings->own, own_count + 2) || !VECTOR_RESERVE(text, PAGE_BYTES_MIN))
            return -ENOMEM;
        size_t capacity = text->capacity;
        long result = proc_read(MAPS_PATH, text);
        if (result < 0) return result;
        mappings->own.count = own_count = memory_list(mappings->own.items, mappings->own.capacity);
        if (text->capacity == capacity && own_count <= mappings->own.capacity) return 0;
    }
}

// Ends the line with a NUL, and returns the next one. NULL if it is not whole.
static char *split_line(char *line) {
    char *end = strchr(line, '\n');
    if (end) *end++ = '\0';
    return end;
}

long mappings_read(struct mappings *mappings) {
    byte_vector *text = &mappings->text;
    long result = read_both(mappings, text);
    if (result == 0 && !text->count) result = -ENODATA;
    if (result == 0 && !VECTOR_RESERVE(&mappings->list, text->count / LINE_BYTES_MIN + 1)) result = -ENOMEM;
    for (char *line = text->items, *next; result == 0 && (next = split_line(line)); line = next)
        if (!VECTOR_PUSH(&mappings->list, parse(line))) result = -ENOMEM;
    return result;
}

bool mappings_read_name(uintptr_t address, char path[PATH_MAX]) {
    byte_vector text = {0};
    bool found = false;
    for (char *line = proc_read(MAPS_PATH, &text) ? NULL : text.items, *next;
         !found && line && (next = split_line(line)); line = next) {
        struct mapping mapping = parse(line);
        found = range_contains(mapping.range, address) && text_format(path, PATH_MAX, "%s", mapping.name);
    }
    VECTOR_FREE(&text);
    return found;
}

void mappings_free(struct mappings *mappings) {
    VECTOR_FREE(&mappings->list);
    VECTOR_FREE(&mappings->own);
    VECTOR_FREE(&mappings->text);
}

// A flag that is not known here counts as a setting of the program's.
static unsigned details_of_flags(const char *flags) {
    unsigned details = DETAIL_KNOWN;
    for (; flags[0] == ' ' && flags[1] && flags[2]; flags += 3) {
        const char flag[] = {flags[1], flags[2], '\0'};
        if (strstr("dc wf", flag)) details |= DETAIL_UNINHERITED;
        if (strstr("um uw ui", flag)) details |= DETAIL_WATCHED;
        if (!strstr("rd wr ex mr mw me ac nr sd hg nh mg ar", flag)) details |= DETAIL_CUSTOMIZED;
    }
    return details;
}

static uint64_t number_after(const char *line, const char *label) {
    const char *rest = text_after(line, label);
    return rest ? text_read_number(&rest, 10) : 0;
}

// A mapping's first line is as in the short list, and its last has the flags. True after the last.
static bool read_detail(const char *line, struct mapping *mapping) {
    if (*line < 'A' || *line > 'Z') *mapping = parse(line);
    if (number_after(line, "Anonymous:")) mapping->details |= DETAIL_WRITTEN;
    if (number_after(line, "Private_Hugetlb:") || number_after(line, "Shared_Hugetlb:"))
        mapping->details |= DETAIL_WRITTEN;
    if (number_after(line, "Swap:")) mapping->details |= DETAIL_WRITTEN | DETAIL_SWAPPED;
    if (number_after(line, "ProtectionKey:")) mapping->details |= DETAIL_CUSTOMIZED;
    mapping->resident_bytes += number_after(line, "Rss:") << 10;
    if (text_after(line, "Rss:") && mapping->resident_bytes < range_length(mapping->range))
        mapping->details |= DETAIL_PARTLY_MAPPED;
    const char *flags = text_after(line, "VmFlags:");
    if (flags) mapping->details |= details_of_flags(flags);
    mapping->name = "";
    return flags != NULL;
}

long mappings_each_detailed(void (*visit)(const struct mapping *mapping, void *argument), void *argument) {
    struct proc_file file = proc_open(DETAILS_PATH);
    char text[2 * LINE_BYTES_MAX] = "";
    struct mapping mapping = {0};
    long got;
    for (size_t kept = 0; (got = proc_read_some(&file, text + kept, sizeof text - 1 - kept)) > 0;) {
        text[kept + (size_t)got] = '\0';
        char *line = text;
        for (char *next; (next = split_line(line)); line = next)
            if (read_detail(line, &mapping)) visit(&mapping, argument);
        kept = strnlen(line, LINE_BYTES_MAX);
        memmove(text, line, kept);
    }
    proc_close(&file);
    return got;
}

struct merge {
    struct mapping *next, *end;
};

// The library has mapped memory of its own in between, so the two lists need not agree on every bound.
static void merge_details(const struct mapping *detailed, void *argument) {
    struct merge *merge = argument;
    while (merge->next != merge->end && merge->next->range.end <= detailed->range.start) merge->next++;
    for (struct mapping *at = merge->next; at != merge->end && at->range.start < detailed->range.end; at++) {
        at->details |= detailed->details;
        at->resident_bytes += detailed->resident_bytes;
    }
}

bool mappings_add_details(struct mappings *mappings) {
    struct merge merge = {mappings->list.items, mappings->list.items + mappings->list.count};
    if (!mappings->detailed) mappings->detailed = mappings_each_detailed(merge_details, &merge) == 0;
    return mappings->detailed;
}

bool mappings_overlap_own(const struct mappings *mappings, struct range range) {
    VECTOR_EACH (own, &mappings->own)
        if (ranges_overlap(*own, range)) return true;
    return false;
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
