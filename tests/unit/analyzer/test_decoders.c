// The forms that the compilers of test_other_machines.py do not produce at will.
#include "symbols/decoder.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { START = 0x10ff8 };

#define ADRP_X1_NEXT_PAGE 0xb0000001
#define ADRP_X19_LAST_PAGE 0xf0fffff3
#define ADR_X1_PLUS_8 0x10000041
#define LDR_X1_X1_16 0xf9400821
#define LDR_X1_X19_16 0xf9400a61
#define LDR_X1_SP_16 0xf9400be1
#define LDP_X0_X1_SP 0xa94007e0
#define STR_X1_SP 0xf90003e1
#define ADD_X1_X1_8 0x91002021
#define MOV_X16_X1 0xaa0103f0
#define BL_NEXT 0x94000001
#define BLR_X1 0xd63f0020
#define BR_X1 0xd61f0020
#define BR_X16 0xd61f0200
#define RET 0xd65f03c0

// The target of the last instruction, whether that is a call or a jump.
#define TARGET(...) last_target((const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))

static struct target last_target(const uint32_t *instructions, size_t size) {
    struct code code = {START, size, (const uint8_t *)instructions};
    struct target call = decoder_aarch64.call(&code, size);
    return call.kind != TARGET_UNKNOWN ? call : decoder_aarch64.jump(&code, size - sizeof *instructions);
}

static void assert_target(struct target target, unsigned kind, uint64_t address) {
    assert_int_equal(target.kind, kind);
    assert_int_equal(target.address, address);
}

static void relative_branches_go_both_ways(void **state) {
    (void)state;
    assert_target(TARGET(0x97fffffe), TARGET_DIRECT, START - 8);             // bl
    assert_target(TARGET(0x15ffffff), TARGET_DIRECT, START + (1 << 27) - 4); // b
    assert_target(TARGET(0x54ffffc1), TARGET_DIRECT, START - 8);             // b.ne
    assert_target(TARGET(0xb5000080), TARGET_DIRECT, START + 16);            // cbnz x0
    assert_target(TARGET(0x36ffffc0), TARGET_DIRECT, START - 8);             // tbz w0, #31
    assert_target(TARGET(0xb7f80080), TARGET_DIRECT, START + 16);            // tbnz x0, #63
}

static void a_register_is_traced_to_its_slot(void **state) {
    (void)state;
    assert_target(TARGET(ADRP_X1_NEXT_PAGE, LDR_X1_X1_16, STR_X1_SP, BLR_X1), TARGET_IN_SLOT, 0x11010);
    assert_target(TARGET(ADRP_X1_NEXT_PAGE, LDR_X1_X1_16, MOV_X16_X1, BR_X16), TARGET_IN_SLOT, 0x11010);
    assert_target(TARGET(ADRP_X19_LAST_PAGE, BL_NEXT, LDR_X1_X19_16, BR_X1), TARGET_IN_SLOT, 0xf010);
    assert_target(TARGET(ADR_X1_PLUS_8, LDR_X1_X1_16, BR_X1), TARGET_IN_SLOT, START + 24);
}

static void a_register_that_may_have_changed_is_unknown(void **state) {
    (void)state;
    const uint32_t changes[] = {ADD_X1_X1_8, LDP_X0_X1_SP, LDR_X1_SP_16, BL_NEXT, BLR_X1, RET};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        assert_int_equal(TARGET(ADRP_X1_NEXT_PAGE, LDR_X1_X1_16, changes[i], BLR_X1).kind, TARGET_UNKNOWN);
    assert_int_equal(TARGET(LDR_X1_X1_16, BLR_X1).kind, TARGET_UNKNOWN);
    assert_int_equal(TARGET(BLR_X1).kind, TARGET_UNKNOWN);
}

static void an_instruction_that_is_cut_off_is_unknown(void **state) {
    (void)state;
    const struct {
        const struct decoder *decoder;
        const char *jump;
        size_t size;
    } cases[] = {{&decoder_aarch64, "\x01\x01\x01\x14", 4}, {&decoder_x86_64, "\xff\x25\x01\x01\x01\x01", 6}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct decoder *decoder = cases[i].decoder;
        struct code code = {START, cases[i].size, (const uint8_t *)cases[i].jump};
        assert_int_not_equal(decoder->jump(&code, 0).kind, TARGET_UNKNOWN);
        while (--code.size > 0) {
            assert_int_equal(decoder->jump(&code, 0).kind, TARGET_UNKNOWN);
            assert_int_equal(decoder->stub(&code, 0).kind, TARGET_UNKNOWN);
            assert_int_equal(decoder->call(&code, code.size).kind, TARGET_UNKNOWN);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relative_branches_go_both_ways),
        cmocka_unit_test(a_register_is_traced_to_its_slot),
        cmocka_unit_test(a_register_that_may_have_changed_is_unknown),
        cmocka_unit_test(an_instruction_that_is_cut_off_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
