#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cli/ledger.h"
#include "leaks_builder.h"

#include <signal.h>

// One message. Where `self` is 0 the sender is in the launcher's namespace.
struct event {
    enum channel_kind kind;
    pid_t sender, child;
    int detail;
    pid_t self;
    uint64_t incarnation;
};

#define STARTED(pid, ...)                                                                                    \
    { CHANNEL_STARTED, .sender = (pid), __VA_ARGS__ }
#define FORKED(pid) STARTED(pid, .detail = 1)
#define EXECUTING(pid)                                                                                       \
    { CHANNEL_EXECUTING, .sender = (pid) }
#define EXEC_FAILED(pid)                                                                                     \
    { CHANNEL_EXEC_FAILED, .sender = (pid) }
#define SPAWNED(pid, of, ...)                                                                                \
    { CHANNEL_SPAWNED, .sender = (pid), .child = (of), __VA_ARGS__ }
#define KILLED(pid, of, ...)                                                                                 \
    { CHANNEL_CHILD_KILLED, .sender = (pid), .child = (of), .detail = SIGSEGV, __VA_ARGS__ }
#define RESULT(pid, ...)                                                                                     \
    { CHANNEL_RESULT, .sender = (pid), __VA_ARGS__ }

static void record(struct ledger *ledger, const struct event *event) {
    g_autoptr(GBytes) payload = NULL;
    if (event->kind == CHANNEL_RESULT) {
        GString *file = builder_new();
        builder_process(file, (struct leaks_process){.outcome = LEAKS_EXITED}, "/nowhere/app", "", 0);
        g_autoptr(GBytes) whole = builder_finish(file);
        payload = g_bytes_new_from_bytes(whole, 0, g_bytes_get_size(whole) - (size_t)event->detail);
    } else {
        payload = g_bytes_new_static("/nowhere/app\0app", sizeof "/nowhere/app\0app");
    }
    struct channel_message header = {.kind = event->kind,
                                     .child = event->child,
                                     .detail = event->detail,
                                     .self = event->self ? event->self : event->sender};
    ledger_record(ledger, &(struct message){header, event->sender, event->incarnation, payload});
}

// A letter for each process: checked, crashed (Signal), vanished (Killed), Not loaded, still Running.
static void assert_outcomes(struct ledger *ledger, const char *expected) {
    struct recording *recording = ledger_close(ledger);
    g_autoptr(GString) letters = g_string_new(NULL);
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct leaks_process *header = &recording_process(recording, i)->header;
        static const char by_outcome[] = {[LEAKS_EXITED] = 'c',
                                          [LEAKS_KILLED] = 'K',
                                          [LEAKS_STILL_RUNNING] = 'R',
                                          [LEAKS_NOT_LOADED] = 'N'};
        g_string_append_c(letters, header->detail == SIGSEGV ? 'S' : by_outcome[header->outcome]);
    }
    assert_string_equal(letters->str, expected);
    recording_free(recording);
}

static struct ledger *ledger_after(const struct event *events) {
    struct ledger *ledger = ledger_new(NULL);
    for (; events->kind; events++) record(ledger, events);
    return ledger;
}

#define AFTER(...) ledger_after((const struct event[]){__VA_ARGS__, {0}})
#define EXPECT(letters, ...) assert_outcomes(AFTER(__VA_ARGS__), letters)

static void a_parents_announcement_may_come_at_any_time(G_GNUC_UNUSED void **state) {
    EXPECT("c", SPAWNED(1, 2, ), STARTED(2, ), RESULT(2, ));
    EXPECT("c", STARTED(2, ), SPAWNED(1, 2, ), RESULT(2, ));
    EXPECT("c", STARTED(2, ), RESULT(2, ), SPAWNED(1, 2, ));
    EXPECT("N", STARTED(2, ), EXECUTING(2), SPAWNED(1, 2, ));
}

static void silence_is_never_clean(G_GNUC_UNUSED void **state) {
    EXPECT("N", SPAWNED(1, 2, ));
    EXPECT("K", STARTED(2, ));
    EXPECT("S", STARTED(2, ), KILLED(1, 2, ));
    EXPECT("N", FORKED(2), EXECUTING(2));
    EXPECT("K", STARTED(2, ), RESULT(2, .detail = 8)); // cut short
}

static void only_the_last_image_owes_a_result(G_GNUC_UNUSED void **state) {
    EXPECT("c", FORKED(2), EXECUTING(2), STARTED(2, ), RESULT(2, ));
    EXPECT("c", FORKED(2), EXECUTING(2), EXEC_FAILED(2), RESULT(2, ));
    EXPECT("c", STARTED(2, ), STARTED(2, ), RESULT(2, )); // a raw execve
    EXPECT("", EXECUTING(2), EXEC_FAILED(2));             // after vfork
}

static void a_later_result_replaces_an_earlier_one(G_GNUC_UNUSED void **state) {
    EXPECT("c", STARTED(2, ), RESULT(2, ), RESULT(2, ), KILLED(1, 2, ));
}

static void a_helper_may_send_the_result(G_GNUC_UNUSED void **state) {
    EXPECT("c", STARTED(2, ), RESULT(3, .child = 2));
}

static void a_reused_pid_is_another_process(G_GNUC_UNUSED void **state) {
    EXPECT("cK", STARTED(2, ), RESULT(2, ), STARTED(2, ));
    EXPECT("Kc", STARTED(2, ), FORKED(2), RESULT(2, ));
    EXPECT("Sc", STARTED(2, ), KILLED(1, 2, ), STARTED(2, ), RESULT(2, ));
    EXPECT("Kc", STARTED(2, .incarnation = 8), STARTED(2, .incarnation = 9), RESULT(2, .incarnation = 9));
    EXPECT("cN", EXECUTING(2), STARTED(2, ), RESULT(2, ), SPAWNED(1, 2, ));
    EXPECT("cN", FORKED(2), RESULT(2, ), SPAWNED(1, 2, ));
    EXPECT("cN", SPAWNED(1, 2, ), STARTED(2, ), RESULT(2, ), SPAWNED(1, 2, ));
}

static void pids_of_another_namespace_are_matched_there(G_GNUC_UNUSED void **state) {
    EXPECT("c", SPAWNED(50, 2, .self = 1), STARTED(51, .self = 2), RESULT(51, .self = 2));
    EXPECT("c", STARTED(51, .self = 2), RESULT(51, .self = 2), SPAWNED(50, 2, .self = 1));
    EXPECT("S", STARTED(51, .self = 2), KILLED(50, 2, .self = 1));
    EXPECT("cN", STARTED(2, ), RESULT(2, ), SPAWNED(50, 2, .self = 1));
    EXPECT("cc", SPAWNED(50, 2, .self = 1), SPAWNED(60, 2, .self = 1), STARTED(51, .self = 2),
           STARTED(61, .self = 2), RESULT(61, .self = 2), RESULT(51, .self = 2));
}

static void a_nested_launchers_child_owes_nothing(G_GNUC_UNUSED void **state) {
    EXPECT("", FORKED(2), {CHANNEL_HANDED_OVER, .sender = 2}, EXECUTING(2));
}

static void a_straggler_is_listed_whether_or_not_it_has_spoken(G_GNUC_UNUSED void **state) {
    struct ledger *ledger = AFTER(STARTED(2, ));
    g_autoptr(GBytes) command = g_bytes_new_static("app", sizeof "app");
    assert_false(ledger_has_result(ledger, 2));
    ledger_note_running(ledger, 2, 1, command);
    ledger_note_running(ledger, 3, 1, command);
    assert_outcomes(ledger, "RR");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parents_announcement_may_come_at_any_time),
        cmocka_unit_test(silence_is_never_clean),
        cmocka_unit_test(only_the_last_image_owes_a_result),
        cmocka_unit_test(a_later_result_replaces_an_earlier_one),
        cmocka_unit_test(a_helper_may_send_the_result),
        cmocka_unit_test(a_reused_pid_is_another_process),
        cmocka_unit_test(pids_of_another_namespace_are_matched_there),
        cmocka_unit_test(a_nested_launchers_child_owes_nothing),
        cmocka_unit_test(a_straggler_is_listed_whether_or_not_it_has_spoken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
