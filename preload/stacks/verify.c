#include "stacks/verify.h"

#include "base/notice.h"
#include "base/text.h"
#include "stacks/locations.h"
#include "stacks/walk.h"

// Too large for the program's stack.
static struct stack_description captured;
static uint32_t expected[LEAKS_DEPTH_MAX];
static char line[96];

static void report(unsigned frame, leaks_address found, leaks_address wanted) {
    text_format(line, sizeof line, "frame %d is %lx, and %lx for libunwind", (int)frame, found, wanted);
    notice_print("stack mismatch", line);
}

void verify_stack(stack_id id, enum leaks_allocator allocator, unsigned depth, struct stack_origin origin,
                  struct readable *readable) {
    struct walk walk = {.depth = depth, .locations = expected};
    walk_by_libunwind(&walk, origin, readable);
    stack_describe(id, &captured);
    unsigned same = 0;
    while (same < MIN(walk.count, captured.frame_count) &&
           captured.frames[same] == locations_address(expected[same]))
        same++;
    if (same < MAX(walk.count, captured.frame_count) || walk.truncated != captured.truncated ||
        allocator != captured.allocator)
        report(same, same < captured.frame_count ? captured.frames[same] : 0,
               same < walk.count ? locations_address(expected[same]) : 0);
}
