#include "lifecycle/start.h"

#include "base/notice.h"
#include "base/options.h"
#include "check/check.h"
#include "check/request.h"
#include "cycle/collector.h"
#include "cycle/pruning.h"
#include "heap/pending.h"
#include "libc/linkage.h"
#include "libc/next.h"
#include "lifecycle/ending.h"
#include "lifecycle/environment.h"
#include "lifecycle/forking.h"
#include "lifecycle/go_runtime.h"
#include "lifecycle/sandbox.h"
#include "malloc/other_allocators.h"
#include "process/filters.h"
#include "process/process.h"
#include "report/channel.h"
#include "report/sockets.h"
#include "safepoint/handlers.h"
#include "safepoint/request_signal.h"

#include <errno.h>
#include <string.h>

__attribute__((weak)) const char *leaksweep_default_options(void);

static void read_options(void) {
    const char *defaults = leaksweep_default_options ? leaksweep_default_options() : NULL;
    const char *text = process_variable(OPTIONS_VARIABLE);
    options_parse(&options, defaults ? defaults : "", notice_print);
    options_parse(&options, text ? text : "", notice_print);
    // The status is the launcher's to give.
    if (channel_is_open()) options.exit_code = 0;
}

static void check_before_dying(int signal, const ucontext_t *context) {
    check_last((struct caller){.context = context}, LEAKS_SIGNALLED, signal);
}

// Valgrind has its own malloc and its own signal frames, and would take a scan for errors of the program's.
static void stand_aside(void) {
    process.under_valgrind = true;
    process.phase = PROCESS_PASSIVE;
    environment_start();
    forking_start();
    check_introduce(CHANNEL_STARTED);
    if (!channel_is_open()) notice_print("this process is not checked", "it runs under Valgrind");
}

static void attach(void) {
    notice_start();
    sockets_start();
    channel_start();
    const char *preload = process_variable("LD_PRELOAD");
    if (preload && strstr(preload, "/vgpreload_core-")) {
        stand_aside();
        return;
    }
    read_options();
    stacks_configure((unsigned)options.depth, options.verify_stacks);
    stacks_on_growth(pruning_run);
    stacks_allow_pending(pending_resolve);
    linkage_redirect_libc(!process.own_malloc);
    if (!process.own_malloc) other_allocators_take_over();
    check_start(other_allocators_note_unserved);
    thread_adopt();
    environment_start();
    ending_start();
    go_runtime_start();
    forking_start();
    if (sandbox_forbids_checks()) process.phase = PROCESS_SANDBOXED;
    handlers_start(check_before_dying);
    request_signal_start(request_serve);
    check_introduce(CHANNEL_STARTED);
    if (process.phase == PROCESS_SANDBOXED) return;
    collector_start();
    process.phase = PROCESS_RUNNING;
}

void library_start(void) {
    static bool begun;
    if (LIKELY(begun)) return;
    begun = true;
    int program_errno = errno;
    filters_inherit();
    process_describe();
    linkage_find_clock();
    next_look_up_all();
    struct linkage linkage = linkage_inspect();
    process.own_malloc = linkage.own_malloc;
    process.plain_operators = !linkage.own_malloc && !linkage.own_operators;
    if (linkage.after_libc)
        process.phase = PROCESS_PASSIVE;
    else
        attach();
    errno = program_errno;
}

__attribute__((constructor)) static void construct(void) {
    library_start();
    environment_hide_additions();
}
