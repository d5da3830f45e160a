#include "roots/shared_memory.h"

#include "base/text.h"
#include "os/syscall.h"
#include "prelude/compiler.h"
#include "procfs/touched_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    FILE_BYTES_READ_WHOLE = 64 << 20,
    BYTES_READ_ON_TRUST = 1 << 20, // allocating so much by mistake does no harm
};

// A file that was opened only for reading cannot have been given a pointer through this mapping.
static bool could_have_been_written(const struct mapping *mapping) {
    if (mapping->protection & PROT_WRITE) return true;
    long result = SYSCALL(mprotect, mapping->range.start, range_length(mapping->range),
                          mapping->protection | PROT_WRITE);
    if (result == 0)
        SYSCALL(mprotect, mapping->range.start, range_length(mapping->range), mapping->protection);
    return result != -EACCES;
}

// The file itself may have been deleted.
static bool is_on_a_disk(const struct mapping *mapping) {
    char directory[PATH_MAX];
    struct statfs system = {0};
    if (mapping->kind != MAPPING_FILE) return false;
    text_format(directory, sizeof directory, "%s", mapping->name);
    strrchr(directory, '/')[1] = '\0';
    SYSCALL(statfs, directory, &system);
    return system.f_type != TMPFS_MAGIC && system.f_type != HUGETLBFS_MAGIC &&
           system.f_type != (long)RAMFS_MAGIC;
}

static bool is_all_resident(struct range rest) {
    for (struct range run; !range_is_empty(run = resident_pages_next(rest)) && run.start == rest.start;)
        rest.start = run.end;
    return range_is_empty(rest);
}

// Of a file that the process may no longer write to, the kernel says that every page is in memory.
// Memory without a name is open to all.
static bool is_residence_known(struct mappings *mappings, const struct mapping *mapping) {
    static const char *const nameless[] = {"[", "/dev/zero", "/anon_hugepage", "/memfd:", "/SYSV"};
    if (range_length(mapping->range) > BYTES_READ_BLINDLY_MAX && !residence_is_shown()) return false;
    for (size_t i = 0; i < COUNT_OF(nameless); i++)
        if (text_after(mapping->name, nameless[i])) return true;
    return range_length(mapping->range) <= BYTES_READ_ON_TRUST || !is_all_resident(mapping->range) ||
           SYSCALL(faccessat2, AT_FDCWD, mapping->name, W_OK, AT_EACCESS) == 0 ||
           (mappings_add_details(mappings) && !mapping_may_be(mapping, DETAIL_PARTLY_MAPPED));
}

// The runs are listed first, since reading one makes the kernel read ahead into the next. Takes their bytes
// off *unread. False if memory is short.
static bool visit_resident(struct range rest, size_t *unread,
                           void (*visit)(struct range range, void *argument), void *argument) {
    VECTOR(struct range) runs = {0};
    bool listed = true;
    for (struct range run; !range_is_empty(run = resident_pages_next(rest)); rest.start = run.end)
        listed &= VECTOR_PUSH(&runs, run);
    VECTOR_EACH (run, &runs) {
        visit(*run, argument);
        *unread -= range_length(*run);
    }
    VECTOR_FREE(&runs);
    return listed;
}

bool shared_memory_each_range(struct mappings *mappings, const struct mapping *mapping,
                              void (*visit)(struct range range, void *argument), void *argument) {
    if (mapping->kind == MAPPING_FILE && !could_have_been_written(mapping)) return true;
    bool on_disk = is_on_a_disk(mapping);
    if (on_disk && range_length(mapping->range) <= FILE_BYTES_READ_WHOLE) {
        visit(mapping->range, argument);
        return true;
    }
    size_t unread = range_length(mapping->range);
    if (!is_residence_known(mappings, mapping) || !visit_resident(mapping->range, &unread, visit, argument))
        return false;
    if (!unread || on_disk) return !unread;
    return !swap_is_in_use() || (mappings_add_details(mappings) && !mapping_may_be(mapping, DETAIL_SWAPPED));
}
