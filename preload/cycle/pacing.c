#include "cycle/pacing.h"

#include "base/file.h"
#include "base/text.h"
#include "prelude/compiler.h"
#include "procfs/self.h"

#include <limits.h>
#include <string.h>

#define MIB (1UL << 20)
#define NO_LIMIT_FROM (1UL << 60)

// A cycle costs as much as there is to scan, so steps that grow with that keep the total in proportion.
// Garbage lasts for two steps. A program that has shown none gets longer ones.
size_t pacing_step(const struct pacing_input *input) {
    size_t work = input->retained_bytes + input->root_bytes;
    size_t step = MAX(12 * MIB, work / 6);
    if (input->unreachable_bytes < step / 8) step = MAX(24 * MIB, MIN(work, 48 * MIB + work / 4));
    return MAX(MIN(step, input->headroom / 6), MIB);
}

struct hierarchy {
    const char *line; // what comes before the group's path in /proc/self/cgroup
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *yielding[3]; // the parts of it that give way, in memory.stat; tmpfs is in none of them
};

enum { TEXT_BYTES = 4096 };

// With a newline before it, so that each field has one.
static const char *read_file(const struct hierarchy *hierarchy, const char *group, const char *name,
                             char text[static TEXT_BYTES]) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s%s/%s", hierarchy->mount, group, name);
    text[0] = '\n';
    file_read_start(path, text + 1, TEXT_BYTES - 1);
    return text;
}

static size_t headroom_in(const struct hierarchy *hierarchy, const char *group) {
    char text[TEXT_BYTES];
    size_t limit = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(hierarchy->limits) && hierarchy->limits[i]; i++) {
        size_t value = text_field(read_file(hierarchy, group, hierarchy->limits[i], text), "\n", 10);
        if (value && value < NO_LIMIT_FROM) limit = MIN(limit, value);
    }
    if (limit == SIZE_MAX) return limit;
    size_t used = text_field(read_file(hierarchy, group, hierarchy->usage, text), "\n", 10);
    read_file(hierarchy, group, "memory.stat", text);
    for (size_t i = 0; i < COUNT_OF(hierarchy->yielding) && hierarchy->yielding[i]; i++)
        used -= MIN(used, text_field(text, hierarchy->yielding[i], 10));
    return limit - MIN(limit, used);
}

size_t pacing_headroom(void) {
    static const struct hierarchy hierarchies[] = {
        {":memory:",
         "/sys/fs/cgroup/memory",
         {"memory.limit_in_bytes"},
         "memory.usage_in_bytes",
         {"\ntotal_active_file ", "\ntotal_inactive_file "}},
        {"0::",
         "/sys/fs/cgroup",
         {"memory.max", "memory.high"},
         "memory.current",
         {"\nactive_file ", "\ninactive_file ", "\nslab_reclaimable "}},
    };
    size_t headroom = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
        char groups[PATH_MAX];
        self_read_cgroups(groups, sizeof groups);
        char *group = strstr(groups, hierarchies[i].line);
        if (!group) continue;
        group += strlen(hierarchies[i].line);
        // Each group above may have a limit too.
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            size_t here = headroom_in(&hierarchies[i], group);
            headroom = MIN(headroom, here);
        }
    }
    return headroom;
}
