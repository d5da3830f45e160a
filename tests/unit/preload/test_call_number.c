// The code is given as bytes, up to the system call's instruction.
#include "machine_call_number.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

// Away from the start of a page, before which nothing is read.
static _Alignas(4096) char code[256];
#define PLACE(end, bytes)                                                                                    \
    (memcpy(code + (end) - (sizeof(bytes) - 1), bytes, sizeof(bytes) - 1), (uintptr_t)code + (end))

static long stack[] = {0, 9000, 7, 230, 45, 0};

static void a_constant_is_read_from_the_code(void **state) {
    (void)state;
    assert_int_equal(call_number_before(PLACE(64, "\xb8\x0f\x01\x00\x00"), 0), 271);
    assert_int_equal(call_number_before(PLACE(64, "\x90\x90\x90\x31\xc0"), 0), 0);
    assert_int_equal(call_number_before(PLACE(64, "\x90\x90\x48\x89\xf8"), 0), CALL_UNKNOWN);
    assert_int_equal(call_number_before(PLACE(2, "\x31\xc0"), 0), CALL_UNKNOWN);
}

static void a_variable_is_read_from_the_stack(void **state) {
    (void)state;
    assert_int_equal(call_number_before(PLACE(64, "\x48\x8b\x44\x24\x10"), (uintptr_t)stack), 7);
    assert_int_equal(call_number_before(PLACE(64, "\x48\x8b\x44\x24\x08"), (uintptr_t)stack), CALL_UNKNOWN);
}

#define LOAD_RSI "\x48\x8b\x74\x24\x10"
#define CALL "\xe8\x00\x00\x00\x00"

static long cancellable_call_from(uintptr_t return_address) {
    stack[0] = (long)return_address;
    long number = call_number_before(PLACE(64, "\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08"), (uintptr_t)stack);
    memset(code, 0, sizeof code);
    return number;
}

static void a_cancellable_call_has_it_in_its_callers_frame(void **state) {
    (void)state;
    assert_int_equal(cancellable_call_from(PLACE(200, LOAD_RSI "\x49\x89\xd0\x4c\x89\xdf" CALL)), 230);
    assert_int_equal(cancellable_call_from(PLACE(200, LOAD_RSI "\x41\x50\x48\x89\xfa" CALL)), 45);
    // The register is overwritten, and then something is not understood.
    assert_int_equal(cancellable_call_from(PLACE(200, LOAD_RSI "\x48\x89\xfe" CALL)), CALL_UNKNOWN);
    assert_int_equal(cancellable_call_from(PLACE(200, LOAD_RSI "\x48\xff\xc6" CALL)), CALL_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_is_read_from_the_code),
        cmocka_unit_test(a_variable_is_read_from_the_stack),
        cmocka_unit_test(a_cancellable_call_has_it_in_its_callers_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
