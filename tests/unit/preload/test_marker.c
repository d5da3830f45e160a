#include "random_heap.h"

#include "mark/marker.h"
#include "os/fault.h"

#include <stdlib.h>
#include <sys/mman.h>

static struct touched_pages touched;

static void assert_marks_match_reference(size_t count, size_t percent, unsigned cores) {
    struct graph graph = graph_make(count, percent, 1);
    bool *reached = calloc(count, sizeof *reached);
    char *roots[4];
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        size_t root = random_below(count);
        roots[i] = graph.nodes[root].start;
        graph_reach(graph, root, reached);
    }
    struct marker *marker = marker_create(&touched);
    marker_add_range(marker, (struct range){(uintptr_t)roots, (uintptr_t)(roots + COUNT_OF(roots))});
    assert_true(marker_finish(marker, cores));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(marks_contain(marker_marks(marker), (uintptr_t)graph.nodes[i].start), reached[i]);
    marker_destroy(marker);
    free(reached);
    graph_free(graph);
}

static void it_marks_what_a_plain_search_reaches(void **state) {
    (void)state;
    for (int round = 0; round < 60; round++)
        assert_marks_match_reference(1 + random_below(3000), 20 + random_below(60), 1);
}

static void several_threads_mark_the_same(void **state) {
    (void)state;
    for (unsigned cores = 2; cores <= 4; cores++) assert_marks_match_reference(120000, 50, cores);
}

static void count_found(const uintptr_t *places, size_t count, void *sum) {
    for (size_t i = 0; i < count; i++) *(uintptr_t *)sum += places[i];
}

static void a_pointer_is_found_at_every_offset_only_if_all_of_it_is_in_range(void **state) {
    (void)state;
    void *target = test_allocate(16, GRANULE, 2);
    _Alignas(64) char bytes[400];
    for (size_t place = 0; place + POINTER_BYTES <= sizeof bytes; place++) {
        memset(bytes, 0, sizeof bytes);
        memcpy(bytes + place, &target, POINTER_BYTES);
        uintptr_t where = (uintptr_t)bytes + place;
        for (int round = 0; round < 300; round++) {
            size_t start =
                round % 2 ? random_below(sizeof bytes) : MIN(place + random_below(2), sizeof bytes);
            size_t end = round % 3 ? random_below(sizeof bytes + 1) : place + POINTER_BYTES - random_below(2);
            uintptr_t found = 0;
            scan_range((struct range){(uintptr_t)bytes + start, (uintptr_t)bytes + end}, count_found, &found);
            assert_int_equal(found, start <= place && place + POINTER_BYTES <= end ? where : 0);
        }
    }
}

static void no_candidate_is_dropped_where_they_crowd(void **state) {
    (void)state;
    void *target = test_allocate(16, GRANULE, 2);
    static char bytes[20000];
    uintptr_t expected = 0, found = 0;
    for (size_t place = 0; place + POINTER_BYTES <= sizeof bytes; place += 2 + random_below(2)) {
        memcpy(bytes + place + 4, (char *)&target + 4, 2);
        expected += (uintptr_t)bytes + place;
    }
    scan_range((struct range){(uintptr_t)bytes, (uintptr_t)bytes + sizeof bytes}, count_found, &found);
    assert_int_equal(found, expected);
}

static void a_page_that_faults_is_skipped(void **state) {
    (void)state;
    char *pages = mmap(NULL, 3UL * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void **last = (void **)(pages + 2UL * PAGE_BYTES);
    *last = test_allocate(16, GRANULE, 2);
    mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_NONE);
    uintptr_t found = 0;
    fault_guard_begin();
    scan_range((struct range){(uintptr_t)pages, (uintptr_t)pages + 3UL * PAGE_BYTES}, count_found, &found);
    fault_guard_end();
    assert_ptr_equal(found, last);
}

static void each_way_to_find_touched_pages_finds_the_same(void **state) {
    (void)state;
    enum { PAGES = 20000 };
    char *pages =
        mmap(NULL, (size_t)PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, (size_t)PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
    static bool written[PAGES];
    for (int run = 0; run < 20; run++)
        for (size_t page = random_below(PAGES), end = page + 1 + random_below(200); page < MIN(end, PAGES);
             page++)
            pages[page * PAGE_BYTES] = (char)(written[page] = true);
    struct touched_pages ways[] = {touched, {.pagemap = touched.pagemap}, {.pagemap = -1}};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        bool found[PAGES] = {0};
        struct range rest = {(uintptr_t)pages, (uintptr_t)pages + (size_t)PAGES * PAGE_BYTES};
        for (struct range run; !range_is_empty(run = touched_pages_next(&ways[way], rest, true));
             rest.start = run.end)
            memset(found + (run.start - (uintptr_t)pages) / PAGE_BYTES, true,
                   (run.end - run.start) / PAGE_BYTES);
        assert_memory_equal(found, written, sizeof found);
    }
}

int main(void) {
    touched_pages_open(&touched);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_marks_what_a_plain_search_reaches),
        cmocka_unit_test(several_threads_mark_the_same),
        cmocka_unit_test(a_pointer_is_found_at_every_offset_only_if_all_of_it_is_in_range),
        cmocka_unit_test(no_candidate_is_dropped_where_they_crowd),
        cmocka_unit_test(a_page_that_faults_is_skipped),
        cmocka_unit_test(each_way_to_find_touched_pages_finds_the_same),
    };
    return cmocka_run_group_tests(tests, random_heap_set_up, NULL);
}
