// What a call's result has overwritten is found again from the code, which is given up to the call's
// instruction.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#ifdef __x86_64__

#include "machine_call_number.h"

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

#else

#include "machine_first_argument.h"

static const unsigned long long registers[31] = {[0] = -4ULL, [1] = 11, [19] = 0x1fffffff9};
static const long stack[] = {100, 101, 0x2fffffffe, 103};

// Away from the start of a page, before which nothing is read.
#define ARGUMENT_AFTER(...)                                                                                  \
    argument_after((const uint32_t[]){0, __VA_ARGS__}, sizeof((uint32_t[]){0, __VA_ARGS__}))

static long argument_after(const uint32_t *instructions, size_t size) {
    static _Alignas(4096) uint32_t code[64];
    memcpy((char *)(code + 32) - size, instructions, size);
    return call_first_argument_before(code + 32, registers, (uintptr_t)stack);
}

static const uint32_t MOV_X8_63 = 0xd28007e8, MOV_X0_X19 = 0xaa1303e0;

static void it_is_a_constant_or_is_in_another_register(void **state) {
    (void)state;
    assert_int_equal(ARGUMENT_AFTER(0xd28000a0, MOV_X8_63), 5); // mov x0, 5
    assert_int_equal(ARGUMENT_AFTER(MOV_X0_X19, MOV_X8_63), 0x1fffffff9);
    assert_int_equal(ARGUMENT_AFTER(0x2a1303e0), 0xfffffff9);           // mov w0, w19
    assert_int_equal(ARGUMENT_AFTER(0x93407e60), -7);                   // sxtw x0, w19
    assert_int_equal(ARGUMENT_AFTER(0x910023e0), (uintptr_t)&stack[1]); // add x0, sp, 8
}

static void it_is_on_the_stack(void **state) {
    (void)state;
    assert_int_equal(ARGUMENT_AFTER(0xf94007e0), 101); // ldr x0, [sp, 8]
    assert_int_equal(ARGUMENT_AFTER(0xb98013e0), -2);  // ldrsw x0, [sp, 16]
    assert_int_equal(ARGUMENT_AFTER(0xa94103e1), 103); // ldp x1, x0, [sp, 16]
}

static void it_is_not_guessed(void **state) {
    (void)state;
    assert_int_equal(ARGUMENT_AFTER(0x93407c00, MOV_X8_63), CALL_UNKNOWN);             // sxtw x0, w0
    assert_int_equal(ARGUMENT_AFTER(MOV_X0_X19, 0xaa0103f3), CALL_UNKNOWN);            // mov x19, x1
    assert_int_equal(ARGUMENT_AFTER(MOV_X0_X19, 0x94000010, MOV_X8_63), CALL_UNKNOWN); // bl
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_a_constant_or_is_in_another_register),
        cmocka_unit_test(it_is_on_the_stack),
        cmocka_unit_test(it_is_not_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
