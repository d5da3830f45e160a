#include "base/notice.h"
#include "os/lock.h"
#include "stack_oracle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static uint64_t random_state;
static struct stack_description captured;

static void capture_leaf(void) {
    stack_describe(oracle_capture(LEAKS_BY_MALLOC), &captured);
}

typedef void caller(void (*leaf)(void), uintptr_t value);
caller call_without_tables, call_with_wrong_size, call_with_bp, call_with_looping_rule;

#ifdef __aarch64__
#define ENTER "stp x29, x30, [sp, -16]!\n"
#define CALL_AND_LEAVE "blr x0; ldp x29, x30, [sp], 16; ret\n"
#define SAVED ".cfi_offset x29, -16; .cfi_offset x30, -8\n"
static const uint32_t generated[] = {0xa9bf7bfd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0}; // ENTER CALL_AND_LEAVE
enum { GENERATED_CALL_END = 8 };

__asm__(".pushsection .text\n"
        "call_without_tables:\n" ENTER "mov x29, sp\n" CALL_AND_LEAVE

        "call_with_wrong_size: .cfi_startproc\n" ENTER ".cfi_def_cfa_offset 0x7ffffff0\n" SAVED CALL_AND_LEAVE
        ".cfi_endproc\n"

        "call_with_bp: .cfi_startproc\n" ENTER ".cfi_def_cfa x29, 16\n" SAVED "mov x29, x1\n" CALL_AND_LEAVE
        ".cfi_endproc\n"

        "call_with_looping_rule: .cfi_startproc\n" ENTER
        ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n" SAVED CALL_AND_LEAVE ".cfi_endproc\n"
        ".popsection");
#else
static const unsigned char generated[] = {0x55, 0xff, 0xd7, 0x5d, 0xc3}; // push rbp; call rdi; pop rbp; ret
enum { GENERATED_CALL_END = 3 };

__asm__(".pushsection .text\n"
        "call_without_tables:\n"
        "push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"

        "call_with_wrong_size: .cfi_startproc\n"
        "push %rbp; .cfi_def_cfa_offset 0x7ffffff0\n"
        "call *%rdi; pop %rbp; ret; .cfi_endproc\n"

        "call_with_bp: .cfi_startproc\n"
        "push %rbp; .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16\n"
        "mov %rsi, %rbp; call *%rdi; pop %rbp; ret; .cfi_endproc\n"

        // The CFA is the expression DW_OP_skip -3.
        "call_with_looping_rule: .cfi_startproc\n"
        "push %rbp; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff\n"
        "call *%rdi; pop %rbp; ret; .cfi_endproc\n"
        ".popsection");
#endif

// The stack is the leaf and its caller, whether it is walked, followed or memoized.
static void assert_ends_at(caller *call, uintptr_t value, unsigned repeats) {
    for (int bounded = 0; bounded < 2; bounded++) {
        oracle_adopt(bounded);
        for (unsigned i = 0; i < repeats; i++) {
            call(capture_leaf, value);
            assert_int_equal(captured.frame_count, 2);
            assert_false(captured.truncated);
        }
    }
}

static void code_without_unwind_tables_ends_the_stack(void **state) {
    (void)state;
    assert_ends_at(call_without_tables, 0, ORACLE_WARM);
}

static void generated_code_ends_the_stack(void **state) {
    (void)state;
    void *page = mmap(NULL, sizeof generated, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, generated, sizeof generated);
    assert_int_equal(mprotect(page, sizeof generated, PROT_READ | PROT_EXEC), 0);
    __builtin___clear_cache(page, (char *)page + sizeof generated);
    assert_ends_at((caller *)page, 0, ORACLE_WARM);
    assert_int_equal(captured.frames[1], (uint64_t)LEAKS_NO_MODULE << LEAKS_MODULE_SHIFT |
                                             ((uintptr_t)page + GENERATED_CALL_END - 1));
}

static void wrong_unwind_tables_end_the_stack(void **state) {
    (void)state;
    assert_ends_at(call_with_wrong_size, 0, ORACLE_WARM);
    assert_ends_at(call_with_looping_rule, 0, 1);
}

static void a_corrupt_frame_pointer_ends_the_stack(void **state) {
    (void)state;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    const uintptr_t values[] = {0,         8, here + 1, here - (1 << 20), here + (1 << 30), UINTPTR_MAX - 15,
                                1ULL << 63};
    for (size_t i = 0; i < COUNT_OF(values); i++) assert_ends_at(call_with_bp, values[i], ORACLE_WARM);
}

// Words from real stacks, so that the walk finds rules of every kind for them.
static uintptr_t real_words[2048];

static void copy_stack(int signal) {
    (void)signal;
    const volatile uintptr_t *word = __builtin_frame_address(0);
    for (size_t i = 0; i < COUNT_OF(real_words); i++) real_words[i] = word[i];
}

static void raise_signal(void) {
    (void)raise(SIGUSR1);
}

static void a_stack_of_shuffled_words_is_survived(void **state) {
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = copy_stack}, NULL);
    oracle_descend(0145670142222222ULL, 24, raise_signal);
    enum { WORDS = 4096 / sizeof(uintptr_t) };
    static _Alignas(4096) uintptr_t stack[2 * WORDS];
    assert_int_equal(mprotect(stack + WORDS, 4096, PROT_NONE), 0);
    struct stack_cache *cache = stack_cache_create();
    unsigned longest = 0;
    for (unsigned i = 0; i < 50000; i++) {
        for (unsigned changes = 0; changes < 8; changes++) {
            uint64_t dice = oracle_random(&random_state);
            uintptr_t word = dice % 3 ? real_words[dice / 3 % COUNT_OF(real_words)]
                                      : (uintptr_t)&stack[dice / 3 % (WORDS + 8)];
            if (word) stack[oracle_random(&random_state) % WORDS] = word;
        }
        size_t at = oracle_random(&random_state) % (WORDS - 1);
        stack_describe(stack_capture(cache, LEAKS_BY_MALLOC, stack[at], (uintptr_t)&stack[at + 1],
                                     (uintptr_t)&stack[at + 3]),
                       &captured);
        longest = MAX(longest, captured.frame_count);
    }
    mprotect(stack + WORDS, 4096, PROT_READ | PROT_WRITE);
    assert_in_range(longest, 3, 64);
}

static void check_leaf(void) {
    oracle_check(LEAKS_BY_MALLOC);
}

static stack_id last_id;
static volatile unsigned interruptions;
static sigjmp_buf way_out;
static volatile bool may_jump;

static void capture_only(void) {
    last_id = oracle_capture(LEAKS_BY_MALLOC);
}

static void capture_in_handler(int signal) {
    (void)signal;
    if (lock_any_held()) {
        oracle_capture(LEAKS_BY_MALLOC);
        return;
    }
    oracle_descend(interruptions++, 3, check_leaf);
    if (may_jump && interruptions % 16 == 0) siglongjmp(way_out, 1);
}

static void a_signal_handler_may_capture_during_a_capture_and_jump_out_of_it(void **state) {
    (void)state;
    static stack_id ids[512];
    static volatile unsigned wrong;
    oracle_adopt(true);
    oracle_set_depth(12);
    check_leaf();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = capture_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    (void)sigsetjmp(way_out, 1);
    may_jump = true;
    while (interruptions < 3000) {
        uint64_t path = oracle_random(&random_state) % COUNT_OF(ids) & 0333;
        oracle_descend(path, 6, capture_only);
        if (!ids[path]) ids[path] = last_id;
        wrong += last_id != ids[path];
    }
    may_jump = false;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    oracle_set_depth(64);
    assert_int_equal(wrong, 0);
    assert_int_equal(oracle_take_mismatches(), 0);
}

static void libunwind_agrees_in_verify_mode(void **state) {
    (void)state;
    FILE *output = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    notice_start();
    oracle_adopt(true);
    stacks_configure(64, true);
    for (unsigned i = 0; i < 5000; i++)
        oracle_descend(oracle_random(&random_state) % 4096, i % 50, capture_only);
    call_without_tables(capture_only, 0);
    stacks_configure(64, false);
    dup2(saved, STDERR_FILENO);
    assert_int_equal(lseek(fileno(output), 0, SEEK_END), 0);
    (void)fclose(output);
}

int main(void) {
    random_state = oracle_seed();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_without_unwind_tables_ends_the_stack),
        cmocka_unit_test(generated_code_ends_the_stack),
        cmocka_unit_test(wrong_unwind_tables_end_the_stack),
        cmocka_unit_test(a_corrupt_frame_pointer_ends_the_stack),
        cmocka_unit_test(a_stack_of_shuffled_words_is_survived),
        cmocka_unit_test(a_signal_handler_may_capture_during_a_capture_and_jump_out_of_it),
        cmocka_unit_test(libunwind_agrees_in_verify_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
