#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <math.h>

#include "analysis/trend.h"

enum { MOST = 256, SEED = 7 };

#define TREND(judge, ...)                                                                                    \
    judge((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void steady_growth_rises_at_any_length(G_GNUC_UNUSED void **state) {
    uint64_t samples[MOST];
    for (size_t i = 0; i < MOST; i++) samples[i] = 1000000 + 16 * i;
    for (size_t count = 1; count <= MOST; count++)
        assert_int_equal(trend_of_reachable(samples, count) == TREND_RISING, count >= TREND_SAMPLES_NEEDED);
}

static void growth_in_steps_rises(G_GNUC_UNUSED void **state) {
    uint64_t samples[MOST];
    for (size_t period = 2; period < 10; period++) {
        for (size_t i = 0; i < MOST; i++) samples[i] = 4096 * (i / period);
        for (size_t count = 5 * period; count <= MOST; count++)
            assert_int_equal(trend_of_reachable(samples, count), TREND_RISING);
    }
}

static void growth_that_starts_late_rises(G_GNUC_UNUSED void **state) {
    assert_int_equal(TREND(trend_of_reachable, 5, 5, 5, 5, 5, 5, 5, 5, 6, 7, 8, 9), TREND_RISING);
}

static void growth_under_a_saw_rises(G_GNUC_UNUSED void **state) {
    uint64_t samples[40];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) samples[i] = 100 * i + 300 * (i % 4);
    assert_int_equal(trend_of_reachable(samples, G_N_ELEMENTS(samples)), TREND_RISING);
}

static void a_warm_up_is_not_accused(G_GNUC_UNUSED void **state) {
    uint64_t samples[MOST];
    for (size_t count = TREND_SAMPLES_NEEDED; count <= MOST; count++)
        for (size_t warm = 1; warm <= (count - 1) * 4 / 5; warm++) {
            for (size_t i = 0; i < count; i++) samples[i] = 1000 * MIN(i, warm);
            assert_int_equal(trend_of_reachable(samples, count), TREND_SETTLED);
        }
}

static void a_request_in_flight_after_a_warm_up_is_not_accused(G_GNUC_UNUSED void **state) {
    assert_int_equal(TREND(trend_of_reachable, 0, 100, 200, 300, 400, 500, 600, 600, 600, 601),
                     TREND_SETTLED);
}

static void a_cache_that_fills_ever_more_slowly_is_not_accused(G_GNUC_UNUSED void **state) {
    uint64_t samples[30];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        samples[i] = (uint64_t)(1e6 * (1 - exp((double)i / -6)));
    assert_int_equal(trend_of_reachable(samples, G_N_ELEMENTS(samples)), TREND_SETTLED);
}

static void a_saw_is_not_accused_wherever_the_watch_ends(G_GNUC_UNUSED void **state) {
    uint64_t samples[80];
    for (size_t period = 2; period < 30; period++)
        for (size_t phase = 0; phase < period; phase++) {
            for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
                samples[i] = 500 + 100 * ((i + phase) % period);
            for (size_t count = period + 1; count <= G_N_ELEMENTS(samples); count++)
                assert_int_not_equal(trend_of_reachable(samples, count), TREND_RISING);
        }
}

static void noise_is_not_accused(G_GNUC_UNUSED void **state) {
    print_message("seed %d\n", SEED);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    uint64_t samples[20];
    for (int round = 0; round < 10000; round++) {
        for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) samples[i] = g_rand_int(random) % 1000;
        assert_int_not_equal(trend_of_reachable(samples, G_N_ELEMENTS(samples)), TREND_RISING);
    }
}

static void loss_rises_only_while_it_goes_on(G_GNUC_UNUSED void **state) {
    assert_int_equal(TREND(trend_of_lost, 0, 8), TREND_RISING);
    assert_int_equal(TREND(trend_of_lost, 8, 8, 8, 8, 16, 16), TREND_RISING);
    assert_int_equal(TREND(trend_of_lost, 0, 8, 16, 16, 16, 16), TREND_SETTLED);
    assert_int_equal(TREND(trend_of_lost, 16, 16, 16, 8, 16, 16), TREND_STEADY);
    assert_int_equal(TREND(trend_of_lost, 16), TREND_STEADY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_growth_rises_at_any_length),
        cmocka_unit_test(growth_in_steps_rises),
        cmocka_unit_test(growth_that_starts_late_rises),
        cmocka_unit_test(growth_under_a_saw_rises),
        cmocka_unit_test(a_warm_up_is_not_accused),
        cmocka_unit_test(a_request_in_flight_after_a_warm_up_is_not_accused),
        cmocka_unit_test(a_cache_that_fills_ever_more_slowly_is_not_accused),
        cmocka_unit_test(a_saw_is_not_accused_wherever_the_watch_ends),
        cmocka_unit_test(noise_is_not_accused),
        cmocka_unit_test(loss_rises_only_while_it_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
