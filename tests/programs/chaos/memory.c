// Keeping data in odd places, and treating blocks as mappings.
#include "chaos.h"
#include <sys/epoll.h>

enum { PAGE = 4096, CHAINS = 8 };

static void free_chain(struct node *node) {
    for (struct node *next; node; node = next) {
        next = node->next;
        free(node);
    }
}

static void let_time_pass(struct actor *actor) {
    scrub();
    for (unsigned i = 2 + roll(actor, 6); i > 0; i--) {
        make_garbage(256);
        nap(1500);
    }
}

static void check_and_free(struct actor *actor, struct node *head, uint64_t id) {
    int whole = chain_intact(head, id);
    observe(actor, " %d", whole);
    if (whole) free_chain(head);
}

BEHAVIOUR(keep_in_a_mapping) {
    unsigned kind = roll(actor, 6);
    size_t size = PAGE;
    struct node **table = map_pages(size, kind == 0 ? MAP_SHARED : MAP_PRIVATE);
    if (kind == 1) CHECK(madvise(table, size, MADV_WIPEONFORK) == 0);
    if (kind == 2) CHECK(madvise(table, size, MADV_DONTFORK) == 0);
    if (kind && roll(actor, 2))
        CHECK((table = mremap(table, PAGE, size = 1 << 20, MREMAP_MAYMOVE)) != MAP_FAILED);
    for (int i = 0; i < CHAINS; i++) table[i] = chain(i);
    CHECK(mprotect(table, size, (int[]){PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE}[roll(actor, 3)]) == 0);
    let_time_pass(actor);
    CHECK(mprotect(table, size, PROT_READ) == 0);
    for (int i = 0; i < CHAINS; i++) check_and_free(actor, table[i], i);
    CHECK(munmap(table, size) == 0);
}

static NOINLINE void give_to_kernel(int pipe_in, int poller) {
    struct node *sent = chain(1);
    CHECK(write(pipe_in, (void *)&sent, sizeof sent) == sizeof sent);
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, pipe_in, &(struct epoll_event){EPOLLOUT, {.ptr = chain(2)}}) == 0);
}

BEHAVIOUR(keep_in_the_kernel) {
    int ends[2], poller = epoll_create1(0);
    CHECK(pipe(ends) == 0);
    give_to_kernel(ends[1], poller);
    let_time_pass(actor);
    struct node *received;
    struct epoll_event event;
    CHECK(read(ends[0], (void *)&received, sizeof received) == sizeof received &&
          epoll_wait(poller, &event, 1, 0) == 1);
    check_and_free(actor, received, 1);
    check_and_free(actor, event.data.ptr, 2);
    close(poller), close(ends[0]), close(ends[1]);
}

static void hold_while_spinning(void *whole) {
    struct node *held = chain(3);
    for (int i = 0; i < 10; i++) {
        spin(1000);
        __asm__ volatile("" : "+r"(held));
    }
    if ((*(int *)whole = chain_intact(held, 3))) free_chain(held);
}

// The stack is too small for a signal frame, and has data below it.
BEHAVIOUR(spin_in_a_coroutine) {
    enum { DATA = 8192, STACK = 2048 };
    char *area = fill(malloc(DATA + STACK), DATA);
    int whole = 0;
    run_on_stack(area + DATA, STACK, hold_while_spinning, &whole);
    observe(actor, " %d %d", whole, intact(area, DATA));
    free(area);
}

// Its blocks come from the very place that loses so many, so they lie among garbage.
static NOINLINE char *make_garbage_page(void) {
    char *page = fill(valloc(PAGE), PAGE);
    BARRIER();
    return page;
}

BEHAVIOUR(customize_a_block) {
    char *page = NULL;
    for (volatile int i = 0; i < 600; i++) {
        char *made = make_garbage_page();
        if (i == 300) page = made;
    }
    let_time_pass(actor);
    unsigned change = roll(actor, 5);
    int result =
        change == 0
            ? mprotect(page, PAGE, PROT_READ | PROT_EXEC)
            : madvise(page, PAGE,
                      (int[]){MADV_DONTNEED, MADV_WIPEONFORK, MADV_DONTFORK, MADV_DONTDUMP}[change - 1]);
    let_time_pass(actor);
    observe(actor, " %u %d %d %d", change, result, intact(page, PAGE), page[9] == 0);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0 && madvise(page, PAGE, MADV_KEEPONFORK) == 0 &&
          madvise(page, PAGE, MADV_DOFORK) == 0);
    free(page);
}

BEHAVIOUR(grow_a_buffer) {
    size_t size = 1000;
    struct node **buffer = malloc(size);
    buffer[0] = chain(4);
    for (unsigned i = 4 + roll(actor, 9); i > 0; i--) {
        CHECK((buffer = realloc(buffer, size *= 2)) != NULL);
        make_garbage(64);
    }
    check_and_free(actor, buffer[0], 4);
    free(buffer);
}

static void *hold_until_cancelled(void *idle) {
    pthread_cleanup_push((void (*)(void *))free_chain, chain(5));
    for (char byte;;) read(*(int *)idle, &byte, 1);
    pthread_cleanup_pop(0);
}

static void *return_a_chain(void *unused) {
    return unused ? unused : chain(6);
}

BEHAVIOUR(start_and_end_threads) {
    int ends[2];
    void *results[2];
    CHECK(pipe(ends) == 0);
    pthread_t reader = start(hold_until_cancelled, ends), maker = start(return_a_chain, NULL);
    let_time_pass(actor);
    CHECK(pthread_cancel(reader) == 0 && pthread_join(reader, &results[0]) == 0 &&
          pthread_join(maker, &results[1]) == 0);
    observe(actor, " %d", results[0] == PTHREAD_CANCELED);
    check_and_free(actor, results[1], 6);
    close(ends[0]), close(ends[1]);
}
