#include "read/outcome.h"

#include <glib.h>

static const char *const names[] = {[LEAKS_EXITED] = "exited",
                                    [LEAKS_SIGNALLED] = "signalled",
                                    [LEAKS_SCANNED] = "scanned",
                                    [LEAKS_TURNED_OFF] = "turned-off",
                                    [LEAKS_REPLACED] = "replaced",
                                    [LEAKS_KILLED] = "killed",
                                    [LEAKS_STILL_RUNNING] = "still-running",
                                    [LEAKS_STATIC] = "static",
                                    [LEAKS_SETUID] = "setuid",
                                    [LEAKS_NOT_LOADED] = "not-loaded",
                                    [LEAKS_OWN_MALLOC] = "own-malloc",
                                    [LEAKS_NO_PROC] = "no-proc",
                                    [LEAKS_NO_MEMORY] = "no-memory",
                                    [LEAKS_IN_ALLOCATOR] = "in-allocator",
                                    [LEAKS_SANDBOXED] = "sandboxed",
                                    [LEAKS_RAW_EXIT] = "raw-exit",
                                    [LEAKS_DAMAGED_HEAP] = "damaged-heap",
                                    [LEAKS_UNHEARD] = "unheard",
                                    [LEAKS_VALGRIND] = "valgrind"};

const char *outcome_name(uint32_t outcome) {
    return outcome < G_N_ELEMENTS(names) && names[outcome] ? names[outcome] : "unknown";
}

uint32_t outcome_parse_reason(const char *name) {
    for (uint32_t outcome = LEAKS_KILLED; outcome < G_N_ELEMENTS(names); outcome++)
        if (g_ascii_strcasecmp(name, outcome_name(outcome)) == 0) return outcome;
    return 0;
}

bool outcome_is_lasting(uint32_t outcome) {
    return outcome == LEAKS_STATIC || outcome == LEAKS_SETUID || outcome == LEAKS_NOT_LOADED ||
           outcome == LEAKS_OWN_MALLOC || outcome == LEAKS_SANDBOXED || outcome == LEAKS_RAW_EXIT ||
           outcome == LEAKS_VALGRIND;
}
