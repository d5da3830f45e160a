#include "runtime/start.h"

#include "base/notice.h"
#include "base/options.h"
#include "cycle/collector.h"
#include "cycle/pruning.h"
#include "heap/density.h"
#include "heap/pending.h"
#include "runtime/channel.h"
#include "runtime/children.h"
#include "runtime/dispositions.h"
#include "runtime/ending.h"
#include "runtime/forking.h"
#include "runtime/linkage.h"
#include "runtime/next.h"
#include "runtime/process.h"
#include "runtime/request.h"
#include "runtime/sandbox.h"

#include <errno.h>

__attribute__((weak)) const char *leaksweep_default_options(void);

static void read_options(void) {
    const char *defaults = leaksweep_default_options ? leaksweep_default_options() : NULL;
    const char *text = process_variable(OPTIONS_VARIABLE);
    options_parse(&options, defaults ? defaults : "", notice_print);
    options_parse(&options, text ? text : "", notice_print);
    // The status is the launcher's to give.
    if (channel_is_open()) options.exit_code = 0;
}

void runtime_start(void) {
    static bool begun;
    if (LIKELY(begun)) return;
    begun = true;
    int program_errno = errno;
    process_describe();
    process.sandboxed = process_variable(SANDBOX_VARIABLE) != NULL;
    if (process.sandboxed) density_stop_sampling();
    next_look_up_all();
    struct linkage linkage = linkage_inspect();
    process.active = !linkage.after_libc;
    process.own_malloc = linkage.own_malloc;
    process.plain_operators = !linkage.own_malloc && !linkage.own_operators;
    if (process.active) {
        notice_start();
        channel_start();
        read_options();
        stacks_configure((unsigned)options.depth, options.verify_stacks);
        stacks_on_growth(pruning_run);
        stacks_allow_pending(pending_resolve);
        if (!process.own_malloc) linkage_redirect_libc();
        thread_adopt();
        children_start();
        ending_start();
        forking_start();
    }
    if (process.active && !process.sandboxed) {
        dispositions_start();
        collector_start();
        world_listen(request_serve);
        channel_send(CHANNEL_STARTED, 0, 0, process.command, process.command_size);
    }
    process.started = true;
    errno = program_errno;
}

__attribute__((constructor)) static void construct(void) {
    runtime_start();
    children_hide_additions();
}
