#include "random_heap.h"

#include "base/file.h"
#include "heap/pages.h"
#include "heap/quarantine.h"
#include "procfs/touched_pages.h"

#include <stdlib.h>

struct held {
    unsigned char *start;
    size_t size;
    unsigned char fill;
};

static bool is_filled(const unsigned char *bytes, size_t size, unsigned char value) {
    return !size || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static size_t random_size(void) {
    static const size_t limits[] = {70, 70, 300, 300, 300, 5000, 5000, 140000};
    return random_below(random_below(150) ? limits[random_below(COUNT_OF(limits))] : 3 << 20);
}

static struct block assert_found_from_every_end(const struct held *held) {
    struct block block = {0};
    size_t offsets[] = {0, held->size / 2, held->size};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        uintptr_t word = (uintptr_t)held->start + offsets[i];
        assert_true(block_find(word, &block) && block_is_kept_by(&block, word));
        assert_ptr_equal(block.start, held->start);
        assert_int_equal(block_size(&block, block_word(&block)), held->size);
    }
    return block;
}

static void resize(struct held *held) {
    struct block block = assert_found_from_every_end(held);
    size_t size = random_below(2) ? random_size() : held->size + random_below(held->size / 4 + 9);
    unsigned char *moved = heap_resize(&test_cache, &block, &(struct heap_request){size, GRANULE, 3, false});
    assert_non_null(moved);
    if (moved != held->start) test_release(held->start);
    size_t kept = MIN(size, held->size);
    assert_true(is_filled(moved, kept, held->fill));
    assert_true(is_filled(moved + kept, size - kept, 0));
    *held = (struct held){moved, size, held->fill};
}

static void blocks_come_zeroed_keep_their_bytes_and_never_overlap(void **state) {
    (void)state;
    static struct held slots[2000];
    for (int step = 0; step < 60000; step++) {
        struct held *held = &slots[random_below(COUNT_OF(slots))];
        if (!held->start) {
            size_t alignment = (size_t)GRANULE << (random_below(8) ? 0 : random_below(15));
            held->size = random_size();
            held->start = test_allocate(held->size, alignment, 2);
            assert_int_equal((uintptr_t)held->start % alignment, 0);
            assert_true(is_filled(held->start, held->size, 0));
        } else if (random_below(3) == 0) {
            resize(held);
        } else {
            assert_true(is_filled(held->start, held->size, held->fill));
            test_release(held->start);
            held->start = NULL;
            continue;
        }
        assert_found_from_every_end(held);
        // Some blocks are mostly left alone, since clearing treats those differently.
        held->fill = random_below(8) ? (unsigned char)(1 + random_below(255)) : 0;
        memset(held->start, held->fill, held->size);
    }
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (slots[i].start) test_release(slots[i].start);
    quarantine_end();
    heap_cache_flush(&test_cache);
    assert_int_equal(heap_bytes_in_use, 0);
}

static void a_large_block_is_cleared_past_a_stretch_of_zeros(void **state) {
    (void)state;
    enum { SIZE = 1 << 20 };
    unsigned char *first = test_allocate(SIZE, GRANULE, 2);
    first[0] = first[SIZE / 2 + 5000] = first[SIZE - 1] = 1;
    test_release(first);
    unsigned char *second = test_allocate(SIZE, GRANULE, 2);
    assert_ptr_equal(second, first);
    assert_true(is_filled(second, SIZE, 0));
    test_release(second);
}

static void zeroing_clears_one_byte_anywhere_and_nothing_beside(void **state) {
    (void)state;
    static unsigned char bytes[6000];
    for (int round = 0; round < 20000; round++) {
        size_t start = 1 + random_below(600), size = 1 + random_below(5000);
        bytes[start - 1] = bytes[start + size] = bytes[start + random_below(size)] = 1;
        assert_ptr_equal(zeroing_clear(bytes + start, size), bytes + start);
        assert_true(is_filled(bytes + start, size, 0) && bytes[start - 1] && bytes[start + size]);
        bytes[start - 1] = bytes[start + size] = 0;
    }
}

static void every_size_gets_the_smallest_slot_that_is_larger(void **state) {
    (void)state;
    for (size_t size = 0; size < WIDE_LIMIT; size++) {
        unsigned class_id = size_class_of(size);
        assert_in_range(class_id, 1, CLASS_FIRST_ALIGNED - 1);
        assert_in_range(size, size_classes[class_id - 1].slot_bytes, size_classes[class_id].slot_bytes - 1);
    }
    assert_int_equal(size_class_of(WIDE_LIMIT), CLASS_LARGE);
}

static void the_reciprocal_finds_the_slot_of_every_granule(void **state) {
    (void)state;
    for (unsigned class_id = 1; class_id < CLASS_END; class_id++) {
        const struct size_class *layout = &size_classes[class_id];
        uint32_t bytes = (uint32_t)layout->units * UNIT_BYTES;
        assert_true(layout->words_offset + (layout->slot_count << layout->word_shift) <=
                    layout->slots_offset);
        assert_true(layout->slots_offset + layout->slot_count * layout->slot_bytes <=
                    bytes - SPAN_TAIL_BYTES);
        for (uint32_t offset = 0; offset < bytes; offset += GRANULE)
            assert_int_equal(size_class_slot_at(layout, offset), offset / layout->slot_bytes);
        assert_true(size_class_slot_at(layout, 0U - layout->slots_offset) >= layout->slot_count);
    }
}

static void a_cache_has_room_for_every_class(void **state) {
    (void)state;
    static struct heap_cache cache;
    for (unsigned class_id = 1; class_id < CLASS_END; class_id++) {
        heap_cache_make_room(&cache, class_id);
        heap_cache_make_room(&cache, class_id + CLASS_SEGREGATED);
    }
    assert_in_range(cache.slots_assigned, 1, CACHE_SLOTS);
}

static void a_word_in_the_slack_of_a_slot_keeps_nothing(void **state) {
    (void)state;
    char *start = test_allocate(3296, GRANULE, 2);
    struct block block;
    assert_true(block_find((uintptr_t)start + 3328, &block) &&
                !block_is_kept_by(&block, (uintptr_t)start + 3328));
    test_release(start);
}

static void free_memory_goes_back_to_the_system(void **state) {
    (void)state;
    enum { COUNT = 200000, SIZE = 1000 };
    void **blocks = calloc(COUNT, sizeof *blocks);
    pages_trim();
    for (size_t i = 0; i < COUNT; i++) blocks[i] = test_allocate(SIZE, GRANULE, 2);
    for (size_t i = 0; i < COUNT; i++) test_release(blocks[i]);
    assert_in_range(pages_in_spans() + pages_dirty(), 0, COUNT * SIZE / 8);
    free(blocks);
}

// Allocates buffers, and writes the start of each. Returns how many bytes of them are in memory.
static size_t resident_after_writing(size_t written) {
    enum { COUNT = 2000, SIZE = 60000 };
    static char *buffers[COUNT];
    for (size_t i = 0; i < COUNT; i++) buffers[i] = memset(test_allocate(SIZE, GRANULE, 2), 1, written);
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT; i++) {
        struct range rest = {(uintptr_t)buffers[i], (uintptr_t)buffers[i] + SIZE};
        for (struct range run; !range_is_empty(run = resident_pages_next(rest)); rest.start = run.end)
            bytes += run.end - run.start;
        test_release(buffers[i]);
    }
    heap_cache_flush(&test_cache);
    pages_trim();
    return bytes;
}

static void buffers_that_are_hardly_used_take_little_memory(void **state) {
    (void)state;
    char policy[64];
    file_read_start("/sys/kernel/mm/transparent_hugepage/enabled", policy, sizeof policy);
    if (strstr(policy, "[always]")) skip();
    pages_trim();
    assert_in_range(resident_after_writing(100), 0, 20 << 20);
    assert_in_range(resident_after_writing(60000), 110 << 20, SIZE_MAX);
    assert_in_range(resident_after_writing(100), 0, 40 << 20);
}

static void a_forked_childs_generation_is_never_that_of_an_inherited_block(void **state) {
    (void)state;
    void *blocks[10];
    for (size_t forks = 0; forks < COUNT_OF(blocks); forks++) {
        blocks[forks] = test_allocate(40, GRANULE, 2);
        heap_begin_fork_level();
        for (size_t i = 0; i <= forks; i++) {
            struct block block = assert_found_from_every_end(&(struct held){blocks[i], 40, 0});
            assert_int_not_equal(block_word(&block) & WORD_FORK_LEVEL, heap_fork_level);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_block_is_cleared_past_a_stretch_of_zeros),
        cmocka_unit_test(blocks_come_zeroed_keep_their_bytes_and_never_overlap),
        cmocka_unit_test(zeroing_clears_one_byte_anywhere_and_nothing_beside),
        cmocka_unit_test(every_size_gets_the_smallest_slot_that_is_larger),
        cmocka_unit_test(the_reciprocal_finds_the_slot_of_every_granule),
        cmocka_unit_test(a_cache_has_room_for_every_class),
        cmocka_unit_test(a_word_in_the_slack_of_a_slot_keeps_nothing),
        cmocka_unit_test(free_memory_goes_back_to_the_system),
        cmocka_unit_test(buffers_that_are_hardly_used_take_little_memory),
        cmocka_unit_test(a_forked_childs_generation_is_never_that_of_an_inherited_block),
    };
    return cmocka_run_group_tests(tests, random_heap_set_up, NULL);
}
