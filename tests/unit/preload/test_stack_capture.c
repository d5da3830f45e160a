#include "stack_oracle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static uint64_t random_state;
static stack_id last_id;

static void check_leaf(void) {
    last_id = oracle_check(LEAKS_BY_MALLOC);
}

static void capture_leaf(void) {
    last_id = oracle_capture(LEAKS_BY_MALLOC);
}

// Like a program's, each stack is either a frequent one or a small change to the one before.
static void wander(unsigned captures, unsigned levels_max) {
    uint64_t path = 0;
    unsigned levels = 0;
    for (unsigned i = 0; i < captures; i++) {
        uint64_t dice = oracle_random(&random_state);
        if (dice % 3 == 0) {
            oracle_descend(dice / 3 % 8 * 0x49 + dice / 24 % 4, (unsigned)(dice / 96 % 4), check_leaf);
            continue;
        }
        path ^= (oracle_random(&random_state) % 8) << (oracle_random(&random_state) % 21 * 3);
        levels = dice % 64 == 1 ? (unsigned)(dice / 64 % levels_max)
                                : (levels + levels_max + (unsigned)(dice / 3 % 5) - 2) % levels_max;
        oracle_descend(path, levels, check_leaf);
    }
}

static int start_afresh(void **state) {
    (void)state;
    oracle_set_depth(64);
    oracle_adopt(true);
    return 0;
}

static void the_first_capture_keeps_errno_and_opens_no_descriptor(void **state) {
    (void)state;
    int free_before = open("/dev/null", O_RDONLY);
    close(free_before);
    errno = EDOM;
    capture_leaf();
    assert_int_equal(errno, EDOM);
    assert_int_not_equal(last_id, STACK_UNKNOWN);
    assert_int_equal(fcntl(free_before, F_GETFD), -1);
}

static void random_stacks_are_exact_at_every_depth(void **state) {
    (void)state;
    static const unsigned depths[] = {1, 2, 7, 64, LEAKS_DEPTH_MAX};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        oracle_set_depth(depths[i]);
        wander(20000, 12);
        wander(5000, 150);
        assert_int_equal(oracle_take_mismatches(), 0);
    }
    wander(300, 700);
    assert_int_equal(oracle_take_mismatches(), 0);
}

static void stacks_are_exact_without_known_bounds(void **state) {
    (void)state;
    oracle_adopt(false);
    wander(20000, 50);
    assert_int_equal(oracle_take_mismatches(), 0);
}

static void a_stack_has_one_id_however_it_is_found(void **state) {
    (void)state;
    stack_id ids[2] = {0};
    for (volatile unsigned i = 0; i < 4 * ORACLE_WARM; i++) {
        oracle_descend(i % 2, 50, capture_leaf);
        if (!ids[i % 2]) ids[i % 2] = last_id;
        assert_int_equal(last_id, ids[i % 2]);
    }
}

static void the_allocator_is_part_of_a_stack(void **state) {
    (void)state;
    for (unsigned i = 0; i < ORACLE_WARM * LEAKS_ALLOCATOR_COUNT; i++)
        oracle_check(i % LEAKS_ALLOCATOR_COUNT);
    assert_int_equal(oracle_take_mismatches(), 0);
}

static NOINLINE void check_below_a_huge_frame(void) {
    char locals[600 << 10];
    __asm__ volatile("" : : "r"(locals) : "memory");
    wander(4 * ORACLE_WARM, 3);
    KEEP_FRAME();
}

static void a_huge_frame_is_crossed(void **state) {
    (void)state;
    check_below_a_huge_frame();
    assert_int_equal(oracle_take_mismatches(), 0);
}

static jmp_buf way_back;

__attribute__((noreturn)) static NOINLINE void check_and_jump(void) {
    check_leaf();
    longjmp(way_back, 1);
}

static NOINLINE void end_with_a_call(void) {
    check_and_jump();
}

static void a_call_may_be_the_last_instruction_of_its_function(void **state) {
    (void)state;
    if (!setjmp(way_back)) end_with_a_call();
    assert_int_equal(oracle_take_mismatches(), 0);
}

static void wander_in_handler(int signal) {
    (void)signal;
    wander(5, 10);
}

static void raise_signal(void) {
    (void)raise(SIGUSR1);
}

static void stacks_cross_signal_frames_on_either_stack(void **state) {
    (void)state;
    static char alternate[256 << 10];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    for (unsigned i = 0; i < ORACLE_WARM; i++) {
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_handler = wander_in_handler, .sa_flags = i % 2 ? SA_ONSTACK : 0},
                  NULL);
        oracle_descend(oracle_random(&random_state), 5, raise_signal);
    }
    assert_int_equal(oracle_take_mismatches(), 0);
}

// The stack has a hole on either side, and is unmapped afterwards.
static void run_as_coroutine(void (*function)(void), size_t size) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(memory + page, size, PROT_READ | PROT_WRITE), 0);
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory + page, .ss_size = size};
    inner.uc_link = &outer;
    makecontext(&inner, function, 0);
    swapcontext(&outer, &inner);
    munmap(memory, size + 2 * page);
}

static void wander_briefly(void) {
    wander(40, 12);
}

static void coroutine_stacks_may_come_and_go(void **state) {
    (void)state;
    for (unsigned i = 0; i < 300; i++) {
        run_as_coroutine(wander_briefly, (32 + oracle_random(&random_state) % 8) << 12);
        if (i % 4 == 0) wander_briefly();
    }
    assert_int_equal(oracle_take_mismatches(), 0);
}

static void capture_new_sites(void) {
    for (unsigned i = 0; i < ORACLE_WARM; i++) last_id = oracle_capture(LEAKS_BY_VALLOC);
}

static void a_capture_fits_on_a_stack_of_one_page(void **state) {
    (void)state;
    run_as_coroutine(capture_new_sites, 4096);
    struct stack_description description;
    stack_describe(last_id, &description);
    assert_int_equal(description.frame_count, 2);
}

static uintptr_t outermost_from_leaf;

static NOINLINE uintptr_t find_outermost(void) {
    return stack_outermost(STACK_ORIGIN(), false, 0, UINTPTR_MAX);
}

static void outermost_leaf(void) {
    outermost_from_leaf = find_outermost();
}

static void the_outermost_frame_is_found_from_any_depth(void **state) {
    (void)state;
    oracle_descend(oracle_random(&random_state), 300, outermost_leaf);
    assert_int_equal(outermost_from_leaf, find_outermost());
    assert_in_range(outermost_from_leaf, (uintptr_t)__builtin_frame_address(0), (uintptr_t)environ);
    assert_in_range((uintptr_t)environ - outermost_from_leaf, 0, 256);
}

int main(void) {
    random_state = oracle_seed();
#define TEST(name) cmocka_unit_test_setup(name, start_afresh)
    const struct CMUnitTest tests[] = {
        TEST(the_first_capture_keeps_errno_and_opens_no_descriptor),
        TEST(random_stacks_are_exact_at_every_depth),
        TEST(stacks_are_exact_without_known_bounds),
        TEST(a_stack_has_one_id_however_it_is_found),
        TEST(the_allocator_is_part_of_a_stack),
        TEST(a_huge_frame_is_crossed),
        TEST(a_call_may_be_the_last_instruction_of_its_function),
        TEST(stacks_cross_signal_frames_on_either_stack),
        TEST(coroutine_stacks_may_come_and_go),
        TEST(a_capture_fits_on_a_stack_of_one_page),
        TEST(the_outermost_frame_is_found_from_any_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
