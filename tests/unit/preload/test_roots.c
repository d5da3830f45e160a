// Each kind of root either keeps its block, or leaves a gap.
#include "attached.h"

#include "heap/heap.h"
#include "os/fault.h"
#include "roots/declared.h"
#include "roots/roots.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

struct scan {
    uintptr_t inverted; // so that this is no root
    bool as_for_snapshot;
    bool kept, kept_by_copy;
    uint32_t gaps;
};

static void mark(const struct world *world, long error, void *argument) {
    struct scan *scan = argument;
    struct roots roots = {.copies_uninherited = scan->as_for_snapshot};
    fault_guard_begin();
    bool marked = !error && roots_capture(&roots, world) == 0 && roots_mark(&roots, 1);
    fault_guard_end();
    scan->kept = marked && marks_contain(marker_marks(roots.marker), ~scan->inverted);
    VECTOR_EACH (root, &roots.words.list) scan->kept_by_copy |= root->word == ~scan->inverted;
    scan->gaps = marked ? roots.gaps : UINT32_MAX;
    roots_free(&roots);
}

struct giving {
    void (*give)(void *block);
    uintptr_t inverted;
};

// On a thread that ends, so that no stale copy remains.
static void allocate_and_give(struct test_thread *thread) {
    struct giving *giving = thread->argument;
    void *block =
        heap_allocate(&thread_current->cache, &(struct heap_request){64, GRANULE, STACK_UNKNOWN, false});
    giving->inverted = ~(uintptr_t)block;
    giving->give(block);
    thread_end(NULL);
}

static struct scan scan_after(void (*give)(void *block), bool as_for_snapshot) {
    struct giving giving = {give, 0};
    struct test_thread thread = {.argument = &giving};
    test_thread_start(&thread, allocate_and_give);
    test_thread_end(&thread);
    struct scan scan = {giving.inverted, .as_for_snapshot = as_for_snapshot};
    attached_pause(STOP_LEAVING_CALLS, mark, &scan);
    return scan;
}

static void assert_keeps(void (*give)(void *block)) {
    struct scan scan = scan_after(give, false);
    assert_int_equal(scan.gaps, 0);
    assert_true(scan.kept);
}

static void **table;
static size_t table_bytes;
static int table_flags, table_protection, table_fd;

static void give_to_table(void *block) {
    table = mmap(NULL, table_bytes, PROT_READ | PROT_WRITE, table_flags | (table_fd < 0 ? MAP_ANONYMOUS : 0),
                 table_fd, 0);
    table[7] = block;
    mprotect((void *)table, table_bytes, table_protection);
}

static void give_to_nobody(void *block) {
    (void)block;
}

static void a_block_that_only_an_ended_thread_had_is_lost(void **state) {
    (void)state;
    struct scan scan = scan_after(give_to_nobody, false);
    assert_true(!scan.kept && !scan.gaps);
}

static int file_of(size_t bytes) {
    int fd = open(".", O_TMPFILE | O_RDWR, 0600);
    assert_int_equal(ftruncate(fd, (off_t)bytes), 0);
    return fd;
}

static void any_mapping_is_a_root_whatever_its_protection(void **state) {
    (void)state;
    const int protections[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE, PROT_READ | PROT_EXEC};
    table_bytes = 4UL * PAGE_BYTES;
    for (int variant = 0; variant < 16; variant++) {
        table_fd = variant & 1 ? file_of(table_bytes) : -1;
        table_flags = variant & 2 ? MAP_SHARED : MAP_PRIVATE;
        table_protection = protections[variant / 4];
        assert_keeps(give_to_table);
        munmap((void *)table, table_bytes);
        close(table_fd);
    }
}

static void a_large_file_that_is_not_in_memory_is_read_where_it_is_and_leaves_a_gap(void **state) {
    (void)state;
    table_bytes = 1UL << 30;
    table_fd = file_of(table_bytes);
    table_flags = MAP_SHARED;
    table_protection = PROT_READ | PROT_WRITE;
    bool is_in_memory = fcntl(table_fd, F_GET_SEALS) >= 0; // on tmpfs the rest is known to be holes
    struct scan scan = scan_after(give_to_table, false);
    munmap((void *)table, table_bytes);
    assert_true(scan.kept);
    assert_int_equal(scan.gaps, is_in_memory ? 0 : LEAKS_GAP_MEMORY);
}

static void give_to_uninherited_table(void *block) {
    give_to_table(block);
    madvise((void *)table, table_bytes, MADV_WIPEONFORK);
}

static void what_a_snapshot_would_lack_is_copied_out(void **state) {
    (void)state;
    table_bytes = PAGE_BYTES;
    table_fd = -1;
    table_flags = MAP_PRIVATE;
    assert_true(scan_after(give_to_uninherited_table, true).kept_by_copy);
    munmap((void *)table, table_bytes);
}

static void give_to_pipe(void *block) {
    int ends[2];
    assert_true(pipe(ends) == 0 && write(ends[1], (void *)&block, sizeof block) == sizeof block);
}

static void give_to_epoll(void *block) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {.ptr = block}});
}

static void give_to_timer(void *block) {
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){
                     .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX, .sigev_value.sival_ptr = block},
                 &timer);
}

static void give_to_queue(void *block) {
    declared_hold_for_queue(3, block);
}

static void what_the_kernel_holds_is_a_root(void **state) {
    (void)state;
    assert_keeps(give_to_pipe);
    assert_keeps(give_to_epoll);
    assert_keeps(give_to_queue);
    if (access("/proc/self/timers", R_OK) == 0) assert_keeps(give_to_timer);
}

static void give_to_signal(void *block) {
    sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_ptr = block});
}

static void a_queued_signal_is_a_gap_until_it_is_taken(void **state) {
    (void)state;
    sigset_t set = {0};
    sigaddset(&set, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    assert_int_equal(scan_after(give_to_signal, false).gaps, LEAKS_GAP_SIGNALS);
    assert_int_equal(sigwaitinfo(&set, NULL), SIGRTMIN);
    assert_int_equal(scan_after(give_to_nobody, false).gaps, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_that_only_an_ended_thread_had_is_lost),
        cmocka_unit_test(any_mapping_is_a_root_whatever_its_protection),
        cmocka_unit_test(a_large_file_that_is_not_in_memory_is_read_where_it_is_and_leaves_a_gap),
        cmocka_unit_test(what_a_snapshot_would_lack_is_copied_out),
        cmocka_unit_test(what_the_kernel_holds_is_a_root),
        cmocka_unit_test(a_queued_signal_is_a_gap_until_it_is_taken),
    };
    return cmocka_run_group_tests(tests, attached_set_up, NULL);
}
