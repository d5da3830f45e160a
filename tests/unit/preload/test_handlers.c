#include "attached.h"

#include "os/critical.h"
#include "safepoint/dispositions.h"

#include <errno.h>
#include <unistd.h>

static struct visit {
    int signal, value;
    uint64_t mask;
    uintptr_t sp;
    stack_t stack, stack_in_context;
} visits[8];
static volatile int visit_count;
static char alternate[64 << 10];

static void record_visit(int signal, siginfo_t *info, void *context) {
    struct visit *visit = &visits[visit_count++];
    *visit = (struct visit){signal, info->si_value.sival_int, signal_mask_block(0), stack_pointer(),
                            .stack_in_context = ((ucontext_t *)context)->uc_stack};
    signal_stack_change(NULL, &visit->stack);
}

static void handle(int signal, int flags) {
    struct sigaction action = {.sa_sigaction = record_visit, .sa_flags = SA_SIGINFO | flags};
    sigaddset(&action.sa_mask, SIGPWR);
    attached_sigaction(signal, &action);
    visit_count = 0;
}

static void queue(int signal, int value) {
    pthread_sigqueue(pthread_self(), signal, (union sigval){.sival_int = value});
}

static void deferred_signals_keep_their_order_and_get_their_masks(void **state) {
    (void)state;
    handle(SIGRTMIN, 0);
    signal_mask_set(SIGNAL_BIT(SIGUSR2));
    critical_enter(CRITICAL_LOCK);
    for (int value = 0; value < 4; value++) queue(SIGRTMIN, value);
    int early = visit_count;
    critical_leave(CRITICAL_LOCK);
    assert_int_equal(signal_mask_unblock(EVERY_SIGNAL), SIGNAL_BIT(SIGUSR2));
    assert_int_equal(early, 0);
    assert_int_equal(visit_count, 4);
    for (int value = 0; value < 4; value++) {
        assert_int_equal(visits[value].value, value);
        assert_int_equal(visits[value].mask, SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGPWR) | SIGNAL_BIT(SIGRTMIN));
    }
}

// The kernel begins both at once, so the handler of the higher number runs first, inside the other's mask.
static void signals_that_come_together_nest_as_they_do_natively(void **state) {
    (void)state;
    const uint64_t both = SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2);
    for (uint32_t section = 0; section <= CRITICAL_LOCK; section++) {
        handle(SIGUSR1, 0), handle(SIGUSR2, SA_ONSTACK);
        signal_mask_set(both);
        queue(SIGUSR1, 1), queue(SIGUSR2, 2);
        critical_enter(section);
        signal_mask_set(0);
        critical_leave(section);
        assert_int_equal(visit_count, 2);
        assert_true(visits[0].value == 2 && visits[0].mask == (both | SIGNAL_BIT(SIGPWR)));
        assert_true(visits[1].value == 1 && visits[1].mask == (SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGPWR)));
        assert_int_equal(signal_mask_block(0), 0);
    }
}

static void holding_signals_during_a_deferral_restores_the_programs_mask(void **state) {
    (void)state;
    handle(SIGUSR1, 0);
    critical_enter(CRITICAL_LOCK);
    queue(SIGUSR1, 1);
    critical_enter(CRITICAL_LOCK);
    critical_hold_signals(0);
    critical_leave(CRITICAL_LOCK);
    int early = visit_count;
    critical_leave(CRITICAL_LOCK);
    assert_true(early == 0 && visit_count == 1);
    assert_int_equal(signal_mask_block(0), 0);
}

static void ignored_signals_are_not_held(void **state) {
    (void)state;
    dispositions_survey();
    critical_enter(CRITICAL_LOCK);
    critical_hold_signals(0);
    uint64_t held = signal_mask_block(0);
    critical_leave(CRITICAL_LOCK);
    assert_int_equal(held & (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGALRM)), SIGNAL_BIT(SIGALRM));
}

static bool ran_on_alternate(void) {
    return visits[0].sp - (uintptr_t)alternate < sizeof alternate;
}

static void a_handler_runs_on_the_stack_that_it_asked_for(void **state) {
    (void)state;
    for (int variant = 0; variant < 8; variant++) {
        bool registered = variant & 1, asks = variant & 2;
        uint32_t section = variant & 4 ? CRITICAL_LOCK : 0;
        assert_int_equal(
            signal_stack_change(&(stack_t){alternate, registered ? 0 : SS_DISABLE, sizeof alternate}, NULL),
            0);
        handle(SIGUSR1, asks ? SA_ONSTACK : 0);
        critical_enter(section);
        queue(SIGUSR1, 1);
        critical_leave(section);
        assert_int_equal(ran_on_alternate(), registered && asks);
        assert_true(ran_on_alternate() || stack_pointer() - visits[0].sp < 32768);
        assert_int_equal(visits[0].stack.ss_flags, registered ? asks * SS_ONSTACK : SS_DISABLE);
        assert_ptr_equal(visits[0].stack_in_context.ss_sp, registered ? alternate : NULL);
        stack_t kernel;
        assert_true(sigaltstack(NULL, &kernel) == 0 && signal_stack_is_own(&kernel));
    }
}

static void ask_the_kernel(int signal, siginfo_t *info, void *context) {
    record_visit(signal, info, context);
    sigaltstack(NULL, &visits[0].stack);
}

static void a_handler_like_gos_runs_on_a_stack_that_the_kernel_names(void **state) {
    (void)state;
    struct sigaction action = {.sa_sigaction = ask_the_kernel,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    attached_sigaction(SIGUSR1, &action);
    for (int registered = 0; registered < 2; registered++) {
        signal_stack_change(&(stack_t){alternate, registered ? 0 : SS_DISABLE, sizeof alternate}, NULL);
        visit_count = 0;
        queue(SIGUSR1, 1);
        assert_int_equal(ran_on_alternate(), registered);
        assert_true(signal_stack_contains(&visits[0].stack, visits[0].sp));
        stack_t kernel;
        assert_true(sigaltstack(NULL, &kernel) == 0 && signal_stack_is_own(&kernel));
    }
}

static void a_signal_stack_is_refused_as_the_kernel_would(void **state) {
    (void)state;
    assert_int_equal(signal_stack_change(&(stack_t){alternate, 0, 2047}, NULL), -ENOMEM);
    assert_int_equal(signal_stack_change(&(stack_t){alternate, 4, sizeof alternate}, NULL), -EINVAL);
    assert_int_equal(signal_stack_change((const stack_t *)8, NULL), -EFAULT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deferred_signals_keep_their_order_and_get_their_masks),
        cmocka_unit_test(signals_that_come_together_nest_as_they_do_natively),
        cmocka_unit_test(holding_signals_during_a_deferral_restores_the_programs_mask),
        cmocka_unit_test(ignored_signals_are_not_held),
        cmocka_unit_test(a_handler_runs_on_the_stack_that_it_asked_for),
        cmocka_unit_test(a_handler_like_gos_runs_on_a_stack_that_the_kernel_names),
        cmocka_unit_test(a_signal_stack_is_refused_as_the_kernel_would),
    };
    return cmocka_run_group_tests(tests, attached_set_up, NULL);
}
