#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "symbols/spans.h"

enum { SEED = 11, ROUNDS = 200, SPAN_COUNT = 40, SPACE = 300 };

static void finds_exactly_the_ranges_that_have_an_address(G_GNUC_UNUSED void **state) {
    print_message("seed %d\n", SEED);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GArray) spans = spans_new();
        uint64_t expected[2 * SPACE] = {0};
        for (uint32_t item = 0; item < SPAN_COUNT; item++) {
            uint64_t start = g_rand_int(random) % SPACE;
            uint64_t end = start + g_rand_int(random) % (item % 8 ? 12 : SPACE);
            spans_add(spans, start, end, item);
            for (uint64_t address = start; address < end; address++) expected[address] |= UINT64_C(1) << item;
        }
        spans_sort(spans);
        for (uint64_t address = 0; address < G_N_ELEMENTS(expected); address++) {
            uint64_t found = 0;
            for (const struct span *span = spans_find(spans, address); span;
                 span = spans_next(spans, span, address))
                found |= UINT64_C(1) << span->item;
            assert_int_equal(found, expected[address]);
        }
    }
}

static void the_innermost_comes_first(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) spans = spans_new();
    spans_add(spans, 10, 15, 0);
    spans_add(spans, 10, 30, 1);
    spans_sort(spans);
    assert_int_equal(spans_find(spans, 14)->item, 0);
    assert_int_equal(spans_find(spans, 15)->item, 1);
    assert_null(spans_find(spans, 30));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_exactly_the_ranges_that_have_an_address),
        cmocka_unit_test(the_innermost_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
