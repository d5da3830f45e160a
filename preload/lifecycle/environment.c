#include "lifecycle/environment.h"

#include "base/file.h"
#include "base/text.h"
#include "format/options.h"
#include "libc/glibc.h"
#include "os/lock.h"
#include "process/filters.h"
#include "process/process.h"
#include "report/channel.h"

#include <string.h>
#include <unistd.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"
// The entries before this one were added.
#define END_OF_ADDITIONS "LEAKSWEEP_ADDED=1"

enum { ADDITIONS_MAX = 5 };

// Copies, since programs write their titles over the originals.
static byte_vector saved;
static const char *library, *preload_entry, *channel_entry, *options_entry;

static size_t save(const char *name, const char *value) {
    size_t start = saved.count;
    size_t size = strlen(name) + strlen(value) + 2;
    if (!VECTOR_RESERVE(&saved, start + size)) return SIZE_MAX;
    text_format(saved.items + start, size, "%s=%s", name, value);
    saved.count += size;
    return start;
}

void environment_start(void) {
    if (!channel_is_open()) return;
    const char *options_text = process_variable(OPTIONS_VARIABLE);
    size_t preload = save(PRELOAD_VARIABLE, process_library_path());
    size_t channel = save(CHANNEL_VARIABLE, channel_address());
    size_t options = save(OPTIONS_VARIABLE, options_text ? options_text : "");
    if (preload == SIZE_MAX || channel == SIZE_MAX || options == SIZE_MAX) return;
    preload_entry = saved.items + preload;
    channel_entry = saved.items + channel;
    options_entry = saved.items + options;
    library = variable_value(preload_entry, PRELOAD_VARIABLE);
}

void environment_hide_additions(void) {
    for (size_t i = 0; environ == glibc_initial_environment() && i < ADDITIONS_MAX && environ[i]; i++)
        if (strcmp(environ[i], END_OF_ADDITIONS) == 0) environ += i + 1;
}

const char *environment_find(char *const environment[], const char *name) {
    const char *value = NULL;
    for (; environment && *environment; environment++)
        if (variable_value(*environment, name)) value = variable_value(*environment, name);
    return value;
}

// Any copy of the library will do: a nested launcher names its own.
static bool names_library(const char *preload) {
    const char *name = strrchr(library, '/');
    return preload && strstr(preload, name ? name + 1 : library);
}

size_t environment_bytes(char *const environment[]) {
    const char *preload = environment_find(environment, PRELOAD_VARIABLE);
    if (!filters_entry() &&
        (!library || (names_library(preload) && environment_find(environment, CHANNEL_VARIABLE))))
        return 0;
    size_t count = 0;
    while (environment && environment[count]) count++;
    size_t text_bytes = library && preload ? strlen(preload_entry) + strlen(preload) + 2 : 0;
    return (count + ADDITIONS_MAX + 1) * sizeof(char *) + text_bytes;
}

char **environment_complete(char *const environment[], void *room) {
    const char *preload = environment_find(environment, PRELOAD_VARIABLE);
    const char **entries = room;
    size_t count = 0;
    if (filters_entry()) entries[count++] = filters_entry();
    if (library && !preload) entries[count++] = preload_entry;
    if (library && !environment_find(environment, CHANNEL_VARIABLE)) {
        entries[count++] = channel_entry;
        if (!environment_find(environment, OPTIONS_VARIABLE)) entries[count++] = options_entry;
    }
    if (count) entries[count++] = END_OF_ADDITIONS;
    size_t replaced = SIZE_MAX;
    for (; environment && *environment; environment++) {
        if (library && preload && variable_value(*environment, PRELOAD_VARIABLE) == preload) replaced = count;
        entries[count++] = *environment;
    }
    entries[count++] = NULL;
    if (library && replaced != SIZE_MAX && !names_library(preload)) {
        char *text = (char *)(entries + count);
        text_format(text, strlen(preload_entry) + strlen(preload) + 2, "%s:%s", preload_entry, preload);
        entries[replaced] = text;
    }
    return (char **)entries;
}

// Other threads may be reading `environ` at any time, so memory that was lent is never unmapped.
static struct {
    struct lock lock;
    unsigned borrowers;
    char **own, **lent;
    size_t room;
} loan;

void environment_lock(void) {
    lock_acquire(&loan.lock, RANK_ENVIRONMENT);
}

void environment_unlock(void) {
    lock_release(&loan.lock, RANK_ENVIRONMENT);
}

char **environment_lend(void) {
    environment_lock();
    size_t bytes = environ == loan.lent && environ ? 0 : environment_bytes(environ);
    char **larger = bytes > loan.room ? memory_map(2 * bytes) : NULL;
    if (larger) {
        loan.lent = larger;
        loan.room = 2 * bytes;
    }
    if (bytes && bytes <= loan.room) {
        loan.own = environ;
        environ = environment_complete(loan.own, loan.lent);
    }
    loan.borrowers++;
    char **kept = loan.own;
    environment_unlock();
    return kept;
}

void environment_take_back(char **const *kept) {
    (void)kept;
    environment_lock();
    if (--loan.borrowers == 0 && loan.lent && environ == loan.lent) environ = loan.own;
    environment_unlock();
}
