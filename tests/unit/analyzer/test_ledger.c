#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cli/ledger.h"
#include "leaks_builder.h"

#include <signal.h>
#include <sys/wait.h>

// One message. `word` is the last argument of its command.
struct event {
    struct channel_message message;
    const char *word;
    size_t cut; // from the end of a result
};

#define EVENT(kind_, ticket_, ...) .message = {.kind = CHANNEL_##kind_, .ticket = (ticket_), __VA_ARGS__}
#define STARTED(ticket, pid_, ...)                                                                           \
    { EVENT(STARTED, ticket, .pid = (pid_), .detail = 1), __VA_ARGS__ }
#define STARTED_IN_NAMESPACE(ticket, ...)                                                                    \
    { EVENT(STARTED, ticket, .pid = 1), __VA_ARGS__ }
#define FORKED(ticket, pid_, parent)                                                                         \
    { EVENT(FORKED, ticket, .pid = (pid_), .other = (parent)) }
#define EXECUTING(ticket, ...)                                                                               \
    { EVENT(EXECUTING, ticket, ), __VA_ARGS__ }
#define HANDED_OVER(ticket)                                                                                  \
    { EVENT(HANDED_OVER, ticket, ) }
#define EXEC_FAILED(ticket)                                                                                  \
    { EVENT(EXEC_FAILED, ticket, ) }
#define EXPECTED(ticket, pid_, ...)                                                                          \
    { EVENT(EXPECTED, ticket, .pid = (pid_)), __VA_ARGS__ }
#define SPAWNED(ticket, pid_)                                                                                \
    { EVENT(SPAWNED, ticket, .pid = (pid_)) }
#define REAPED(ticket, pid_, status)                                                                         \
    { EVENT(REAPED, ticket, .detail = (pid_), .other = (status)) }
#define RESULT_OF(ticket, outcome, detail_, ...)                                                             \
    { EVENT(RESULT, ticket, .pid = (outcome), .detail = (detail_)), __VA_ARGS__ }
#define RESULT(ticket, ...) RESULT_OF(ticket, LEAKS_EXITED, 0, __VA_ARGS__)
#define DECLINED(ticket, outcome)                                                                            \
    { EVENT(DECLINED, ticket, .detail = (outcome)) }

static void record_result(struct ledger *ledger, const struct event *event) {
    enum { FIRST_PART = 24 };
    struct channel_message message = event->message;
    GString *file = builder_new();
    builder_process(file, (struct leaks_process){.outcome = (uint32_t)message.pid, .detail = message.detail},
                    "/nowhere/app", "", 0);
    g_autoptr(GBytes) whole = builder_finish(file);
    g_autoptr(GBytes) first = g_bytes_new_from_bytes(whole, 0, FIRST_PART);
    g_autoptr(GBytes) rest =
        g_bytes_new_from_bytes(whole, FIRST_PART, g_bytes_get_size(whole) - FIRST_PART - event->cut);
    ledger_record(ledger, &(struct channel_message){.kind = CHANNEL_PART, .ticket = message.ticket}, first);
    message.other = FIRST_PART;
    ledger_record(ledger, &message, rest);
}

static void record(struct ledger *ledger, const struct event *event) {
    GString *command = g_string_new_len("/nowhere/app", sizeof "/nowhere/app");
    g_string_append_c(g_string_append(command, event->word ? event->word : "app"), '\0');
    g_autoptr(GBytes) payload = g_string_free_to_bytes(command);
    if (event->message.kind == CHANNEL_RESULT)
        record_result(ledger, event);
    else
        ledger_record(ledger, &event->message, payload);
}

// A letter for each process: small if it was checked, and S if it is known to have died of SIGSEGV.
static void assert_outcomes(struct ledger *ledger, uint32_t lost_messages, const char *expected) {
    static const char by_outcome[] = {
        [LEAKS_EXITED] = 'c',   [LEAKS_SIGNALLED] = 'k',     [LEAKS_REPLACED] = 'r',
        [LEAKS_KILLED] = 'K',   [LEAKS_STILL_RUNNING] = 'R', [LEAKS_NOT_LOADED] = 'N',
        [LEAKS_RAW_EXIT] = 'E', [LEAKS_IN_ALLOCATOR] = 'A',  [LEAKS_UNHEARD] = 'U'};
    struct recording *recording = ledger_close(ledger, lost_messages);
    g_autoptr(GString) letters = g_string_new(NULL);
    for (guint i = 0; i < recording->processes->len; i++) {
        const struct leaks_process *header = &recording_process(recording, i)->header;
        g_string_append_c(letters, header->detail == SIGSEGV ? 'S' : by_outcome[header->outcome]);
    }
    assert_string_equal(letters->str, expected);
    recording_free(recording);
}

static struct ledger *ledger_after(const struct event *events) {
    struct ledger *ledger = ledger_new(NULL);
    for (; events->message.kind; events++) record(ledger, events);
    return ledger;
}

#define AFTER(...) ledger_after((const struct event[]){__VA_ARGS__, {.word = NULL}})
#define EXPECT(letters, ...) assert_outcomes(AFTER(__VA_ARGS__), 0, letters)

static void a_parent_may_learn_the_pid_at_any_time(G_GNUC_UNUSED void **state) {
    EXPECT("c", EXPECTED(1, 0, ), SPAWNED(1, 20), STARTED(2, 20, ), RESULT(2, ));
    EXPECT("c", EXPECTED(1, 0, ), STARTED(2, 20, .word = "script"), SPAWNED(1, 20), RESULT(2, ));
    EXPECT("c", EXPECTED(1, 0, ), STARTED(2, 20, ), RESULT(2, ), REAPED(0, 20, 0), SPAWNED(1, 20));
    EXPECT("N", EXPECTED(1, 0, ), STARTED(2, 20, ), EXECUTING(2, ), SPAWNED(1, 20));
}

static void a_child_without_a_pid_is_known_by_its_command(G_GNUC_UNUSED void **state) {
    EXPECT("c", EXPECTED(1, 0, .word = "ls"), STARTED(2, 20, .word = "ls"), RESULT(2, ));
    EXPECT("Nc", EXPECTED(1, 0, .word = "ls"), STARTED(2, 20, .word = "cat"), RESULT(2, ));
    EXPECT("Nc", EXPECTED(1, 0, ), EXPECTED(2, 0, ), STARTED(3, 20, ), RESULT(3, ));
    EXPECT("cN", STARTED(1, 20, ), RESULT(1, ), EXPECTED(2, 0, ));
    EXPECT("S", EXPECTED(1, 0, ), STARTED(2, 20, ), REAPED(1, 0, SIGSEGV));
    EXPECT("c", EXPECTED(1, 0, ), SPAWNED(1, 20), STARTED_IN_NAMESPACE(2, ), RESULT(2, ));
    EXPECT("Nc", EXPECTED(1, 0, ), SPAWNED(1, 20), STARTED(2, 21, ), RESULT(2, )); // a static wrapper's child
}

static void silence_is_never_clean(G_GNUC_UNUSED void **state) {
    EXPECT("N", EXPECTED(1, 0, ));
    EXPECT("K", STARTED(1, 20, ));
    EXPECT("N", FORKED(1, 20, 0), EXECUTING(1, ));
    EXPECT("KU", STARTED(1, 20, ), RESULT(1, .cut = 8));
    assert_outcomes(AFTER(STARTED(1, 20, ), RESULT(1, )), 1, "cU");
}

static void the_reason_is_what_was_seen(G_GNUC_UNUSED void **state) {
    EXPECT("S", STARTED(1, 20, ), REAPED(0, 20, SIGSEGV));
    EXPECT("E", STARTED(1, 20, ), REAPED(0, 20, 0));
    EXPECT("N", EXPECTED(1, 20, ), REAPED(0, 20, 0));
    EXPECT("A", STARTED(1, 20, ), DECLINED(1, LEAKS_IN_ALLOCATOR), REAPED(0, 20, SIGABRT));
}

static void only_the_last_program_owes_a_result(G_GNUC_UNUSED void **state) {
    EXPECT("c", FORKED(1, 20, 0), EXECUTING(1, ), STARTED(2, 20, ), RESULT(2, ));
    EXPECT("c", FORKED(1, 20, 0), EXECUTING(1, ), EXEC_FAILED(1), RESULT(1, ));
    EXPECT("", EXPECTED(1, 20, ), EXEC_FAILED(1));
    EXPECT("cr", FORKED(1, 20, 0), RESULT_OF(1, LEAKS_REPLACED, 0, ), EXECUTING(1, ), STARTED(2, 20, ),
           RESULT(2, ));
    EXPECT("Kr", FORKED(1, 20, 0), RESULT_OF(1, LEAKS_REPLACED, 0, ));
}

static void a_check_before_a_kill_counts_only_if_the_kill_came(G_GNUC_UNUSED void **state) {
    EXPECT("k", STARTED(1, 20, ), RESULT_OF(1, LEAKS_SIGNALLED, SIGKILL, ), REAPED(0, 20, SIGKILL));
    EXPECT("c", STARTED(1, 20, ), RESULT_OF(1, LEAKS_SIGNALLED, SIGKILL, ), RESULT(1, ));
    EXPECT("S", STARTED(1, 20, ), RESULT_OF(1, LEAKS_SIGNALLED, SIGKILL, ), REAPED(0, 20, SIGSEGV));
}

static void a_pid_may_be_reused_or_be_in_use_twice(G_GNUC_UNUSED void **state) {
    EXPECT("cK", STARTED(1, 20, ), RESULT(1, ), STARTED(2, 20, ));
    EXPECT("Kc", STARTED(1, 20, ), STARTED(2, 20, ), RESULT(2, ));
    EXPECT("Nc", EXPECTED(1, 20, ), REAPED(0, 20, 0), STARTED(2, 20, ), RESULT(2, ));
    EXPECT("cN", EXPECTED(1, 2, .word = "a"), EXPECTED(2, 2, .word = "b"), STARTED(3, 2, .word = "a"),
           RESULT(3, ));
    EXPECT("KKSK", FORKED(1, 1, 0), FORKED(2, 1, 0), FORKED(3, 2, 1), FORKED(4, 2, 2), REAPED(1, 2, SIGSEGV));
}

static void a_nested_launchers_command_owes_nothing_here(G_GNUC_UNUSED void **state) {
    EXPECT("", FORKED(1, 20, 0), HANDED_OVER(1));
    EXPECT("K", FORKED(1, 20, 0), HANDED_OVER(1), EXEC_FAILED(1));
}

static void a_survivor_is_listed_whether_or_not_it_was_heard_of(G_GNUC_UNUSED void **state) {
    struct ledger *ledger = AFTER(STARTED(1, 20, ), STARTED(2, 21, ), RESULT(2, ));
    assert_false(ledger_has_result(ledger, 20));
    assert_true(ledger_has_result(ledger, 21));
    g_autoptr(GBytes) command = g_bytes_new_static("/nowhere/other", sizeof "/nowhere/other");
    ledger_note_running(ledger, 20, 1, command);
    ledger_note_running(ledger, 22, 1, command);
    assert_outcomes(ledger, 0, "RcR");
}

// Any process of the run can write anything on the board.
static void nonsense_does_no_harm(G_GNUC_UNUSED void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct ledger *ledger = AFTER(STARTED(100, 100, ), RESULT(100, ));
    for (int i = 0; i < 20000; i++) {
        struct channel_message message = {.kind = g_rand_int(random) % 16,
                                          .pid = g_rand_int_range(random, -1, 6),
                                          .ticket = g_rand_int(random) % 8,
                                          .other = g_rand_int(random) % 8,
                                          .detail = g_rand_int_range(random, -1, 6)};
        g_autoptr(GBytes) payload = g_bytes_new("/a\0b\0\0c", g_rand_int(random) % 8);
        ledger_record(ledger, &message, payload);
    }
    struct recording *recording = ledger_close(ledger, 0);
    assert_int_equal(recording_process(recording, 0)->header.outcome, LEAKS_EXITED);
    for (guint i = 1; i < recording->processes->len; i++)
        assert_false(process_was_checked(recording_process(recording, i)));
    recording_free(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parent_may_learn_the_pid_at_any_time),
        cmocka_unit_test(a_child_without_a_pid_is_known_by_its_command),
        cmocka_unit_test(silence_is_never_clean),
        cmocka_unit_test(the_reason_is_what_was_seen),
        cmocka_unit_test(only_the_last_program_owes_a_result),
        cmocka_unit_test(a_check_before_a_kill_counts_only_if_the_kill_came),
        cmocka_unit_test(a_pid_may_be_reused_or_be_in_use_twice),
        cmocka_unit_test(a_nested_launchers_command_owes_nothing_here),
        cmocka_unit_test(a_survivor_is_listed_whether_or_not_it_was_heard_of),
        cmocka_unit_test(nonsense_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
