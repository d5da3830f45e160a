#include "stacks/verify.h"

#include "os/syscall.h"
#include "stacks/sites.h"
#include "stacks/text.h"
#include "stacks/walk.h"

#include <string.h>
#include <unistd.h>

// Too large for the program's stack.
static struct stack_description captured;
static uint32_t expected[LEAKS_DEPTH_MAX];
static char line[256];

static void report(unsigned frame, leaks_address found, leaks_address wanted) {
    char *end = text_put_hex(stpcpy(line, "leaksweep: stack mismatch at frame 0x"), frame);
    end = text_put_hex(stpcpy(end, ": captured 0x"), found);
    end = text_put_hex(stpcpy(end, ", libunwind has 0x"), wanted);
    SYSCALL(write, STDERR_FILENO, line, stpcpy(end, "\n") - line);
}

void verify_stack(stack_id id, enum leaks_allocator allocator, unsigned depth, struct stack_origin origin,
                  struct reach *reach) {
    struct walk walk = {.depth = depth, .sites = expected};
    walk_by_libunwind(&walk, origin, reach);
    stack_describe(id, &captured);
    unsigned same = 0;
    while (same < MIN(walk.count, captured.frame_count) &&
           captured.frames[same] == sites_address(expected[same]))
        same++;
    if (same < MAX(walk.count, captured.frame_count) || walk.truncated != captured.truncated ||
        allocator != captured.allocator)
        report(same, same < captured.frame_count ? captured.frames[same] : 0,
               same < walk.count ? sites_address(expected[same]) : 0);
}
