#include "stack_oracle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, BLOCKS = 500 };

// Each stands for a live block, and remembers what its stack was.
static struct block {
    _Atomic stack_id id;
    uint64_t fingerprint;
} blocks[THREADS][BLOCKS];
static _Atomic unsigned prunings, damaged;
static uint64_t seed;
static __thread stack_id last_id;

static size_t keep_blocks(void) {
    for (size_t thread = 0; thread < THREADS; thread++)
        for (size_t i = 0; i < BLOCKS; i++) stack_keep(blocks[thread][i].id);
    prunings++;
    return (size_t)THREADS * BLOCKS;
}

static void prune(void) {
    stacks_prune(keep_blocks);
}

static void capture_leaf(void) {
    last_id = oracle_capture(LEAKS_BY_MALLOC);
}

static void check_leaf(void) {
    last_id = oracle_check(LEAKS_BY_MALLOC);
}

static void *churn(void *argument) {
    struct block *own = argument;
    uint64_t state = seed + (uint64_t)(own - blocks[0]);
    oracle_adopt(true);
    for (unsigned i = 0; i < 100000; i++) {
        struct block *block = &own[oracle_random(&state) % BLOCKS];
        damaged += block->id && oracle_fingerprint(block->id) != block->fingerprint;
        uint64_t path = oracle_random(&state) & 03777777377;
        oracle_descend(i % 2 ? path : path % 16, 10, i % 64 < 2 ? check_leaf : capture_leaf);
        block->id = last_id;
        block->fingerprint = oracle_fingerprint(last_id);
    }
    return NULL;
}

static void used_stacks_survive_while_threads_capture_and_ids_are_reused(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, blocks[i]), 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(damaged, 0);
    assert_int_equal(oracle_take_mismatches(), 0);
    assert_in_range(prunings, 3, 200);
    assert_in_range(stack_id_limit(), 2, 60000);
}

static void a_stack_that_is_in_no_block_yet_survives(void **state) {
    (void)state;
    oracle_adopt(true);
    for (unsigned i = 0; i < ORACLE_WARM; i++) {
        oracle_descend(i % 3 ? 0 : i, 4, capture_leaf);
        uint64_t fingerprint = oracle_fingerprint(last_id);
        stacks_prune(keep_blocks);
        assert_int_equal(oracle_fingerprint(last_id), fingerprint);
    }
}

static void unused_stacks_are_dropped(void **state) {
    (void)state;
    memset(blocks, 0, sizeof blocks);
    oracle_adopt(true);
    stack_id unused = oracle_capture(LEAKS_BY_PVALLOC);
    oracle_capture(LEAKS_BY_VALLOC);
    stacks_prune(keep_blocks);
    struct stack_description description;
    stack_describe(unused, &description);
    assert_int_equal(description.frame_count, 0);
}

static int child_status;

static size_t fork_and_prune(void) {
    pid_t child = fork();
    if (child == 0) {
        unsigned before = prunings;
        stacks_prune(keep_blocks);
        check_leaf();
        _exit(prunings == before + 1 && oracle_take_mismatches() == 0 ? 0 : 1);
    }
    waitpid(child, &child_status, 0);
    return keep_blocks();
}

static void a_child_that_was_forked_during_a_pruning_prunes_for_itself(void **state) {
    (void)state;
    child_status = -1;
    stacks_prune(fork_and_prune);
    assert_int_equal(child_status, 0);
}

int main(void) {
    seed = oracle_seed();
    stacks_on_growth(prune);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(used_stacks_survive_while_threads_capture_and_ids_are_reused),
        cmocka_unit_test(a_stack_that_is_in_no_block_yet_survives),
        cmocka_unit_test(unused_stacks_are_dropped),
        cmocka_unit_test(a_child_that_was_forked_during_a_pruning_prunes_for_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
