// calls SCENARIO: tries some calls of leaksweep.h, and prints "ok" if they do what they should. That depends
// on whether the library is there. This is C++ as well as C.
#include "case.h"

#include <leaksweep.h>
#include <malloc.h>
#include <stdbool.h>

#define IF_ACTIVE(value) (leaksweep_active() ? (value) : 0)
#define UNHIDE(inverted) ((void *)~(inverted))
// Does a step in frames that are wiped afterwards.
#define QUIETLY(step) ((step), scrub())

static uintptr_t hidden[4];
static leaksweep_weak *weaks[4];
static void *volatile held;
static char order[8];

#ifdef DEFAULT_OPTIONS
const char *leaksweep_default_options(void) {
    return DEFAULT_OPTIONS;
}
#endif

static void check(void) {
    CHECK(leaksweep_check() == 0);
    QUIETLY(lose(40));
    CHECK(leaksweep_check() == IF_ACTIVE(40U));
    CHECK(leaksweep_snapshot("/nonexistent/saved.leaks") == -1);
    CHECK(leaksweep_snapshot("saved.leaks") == (leaksweep_active() ? 0 : -1));
}

HELPER void hold(size_t size) {
    held = make(size);
}

static void scopes(void) {
    QUIETLY(lose(1000));
    QUIETLY(hold(500));
    leaksweep_scope_begin();
    held = NULL;
    QUIETLY(lose(100));
    leaksweep_scope_begin();
    QUIETLY(lose(20));
    QUIETLY(hold(3));
    CHECK(leaksweep_scope_end() == IF_ACTIVE(20U));
    CHECK(leaksweep_scope_end() == IF_ACTIVE(120U));
    leaksweep_scope_begin();
    CHECK(leaksweep_scope_end() == 0);
    CHECK(leaksweep_scope_end() == IF_ACTIVE(LEAKSWEEP_NOT_CHECKED));
}

HELPER void make_pair(void (*declare)(const void *)) {
    void **holder = (void **)make(64);
    holder[1] = make(8);
    declare(holder + 1);
    hidden[0] = ~(uintptr_t)holder;
}

HELPER void apply(void (*call)(const void *)) {
    call(UNHIDE(hidden[0]));
}

static void add_range(const void *block) {
    leaksweep_add_range(block, 64);
}

static void roots(void) {
    QUIETLY(make_pair(leaksweep_ignore));
    CHECK(leaksweep_check() == 0);
    QUIETLY(make_pair(leaksweep_add_root));
    QUIETLY(apply(leaksweep_add_root));
    QUIETLY(apply(leaksweep_remove_root));
    CHECK(leaksweep_check() == 0);
    QUIETLY(apply(leaksweep_no_pointers));
    CHECK(leaksweep_check() == IF_ACTIVE(8U));
    QUIETLY(apply(add_range));
    CHECK(leaksweep_check() == 0);
    QUIETLY(apply(leaksweep_remove_range));
    QUIETLY(apply(leaksweep_remove_root));
    CHECK(leaksweep_check() == IF_ACTIVE(72U));
}

HELPER void make_weak(int index, bool keep) {
    void *target = make(48);
    weaks[index] = leaksweep_weak_new(target);
    CHECK(leaksweep_weak_get(weaks[index]) == target);
    if (keep) held = target;
}

HELPER bool is_cleared(int index) {
    void *target = leaksweep_weak_get(weaks[index]);
    CHECK(!target || intact(target, 48));
    return !target;
}

static void weak(void) {
    QUIETLY(make_weak(0, true));
    QUIETLY(make_weak(1, false));
    leaksweep_disable();
    leaksweep_disable();
    leaksweep_enable();
    leaksweep_collect();
    CHECK(!is_cleared(1));
    scrub();
    leaksweep_enable();
    leaksweep_collect();
    CHECK(!is_cleared(0) && is_cleared(1) == leaksweep_active());
    free(held);
    CHECK(!leaksweep_active() || is_cleared(0));
    for (int i = 0; i < 2; i++) leaksweep_weak_free(weaks[i]);
}

struct linked {
    struct linked *next;
    void *payload;
};

static void finalize(void *block, void *name) {
    CHECK(intact(((struct linked *)block)->next->payload, 32));
    order[strlen(order)] = *(const char *)name;
    if (*(const char *)name == 'b') held = block;
}

HELPER void make_ring(void) {
    static char names[] = "abcd";
    struct linked *ring[4];
    for (int i = 0; i < 4; i++) ring[i] = (struct linked *)make(sizeof **ring);
    for (int i = 0; i < 4; i++) {
        ring[i]->next = ring[(i + 1) % 3];
        ring[i]->payload = make(32);
        CHECK(leaksweep_set_finalizer(ring[i], finalize, names + i) == leaksweep_active());
    }
    hidden[0] = ~(uintptr_t)ring[3];
    weaks[0] = leaksweep_weak_new(ring[1]);
}

HELPER void free_hidden(void) {
    free(UNHIDE(hidden[0]));
}

static void finalizers(void) {
    CHECK(!leaksweep_set_finalizer(order, finalize, NULL));
    QUIETLY(make_ring());
    leaksweep_collect();
    CHECK(!*order && !leaksweep_weak_get(weaks[0]) == leaksweep_active());
    QUIETLY(free_hidden());
    CHECK(leaksweep_run_finalizers() == IF_ACTIVE(3U));
    CHECK(strcmp(order, leaksweep_active() ? "cba" : "") == 0);
    scrub();
    leaksweep_collect();
    CHECK(!held || intact(((struct linked *)held)->next->next->payload, 32));
    held = NULL;
    scrub();
    leaksweep_collect();
    CHECK(leaksweep_run_finalizers() == 0);
}

static void statistics(void) {
    static struct leaksweep_statistics stats;
    size_t before = mallinfo2().uordblks;
    QUIETLY(hold(5000));
    CHECK(mallinfo2().uordblks >= before + 5000);
    QUIETLY(churn(8));
    leaksweep_collect();
    leaksweep_stats(&stats);
    CHECK((stats.cycles > 0) == leaksweep_active() &&
          (stats.reclaimed_bytes > 6 << 20) == leaksweep_active());
    CHECK(stats.total_pause_ns >= stats.longest_pause_ns &&
          (stats.longest_pause_ns > 0) == leaksweep_active());
    uint64_t classes_with_held = 0;
    for (uint64_t i = 0; i < stats.size_class_count; i++)
        classes_with_held += stats.size_classes[i].blocks == 1 && stats.size_classes[i].bytes == 5000;
    CHECK(classes_with_held == IF_ACTIVE(1U));
    free(make(1 << 20));
    CHECK(!leaksweep_active() || (malloc_trim(0) == 1 && mallinfo2().keepcost == 0));
}

HELPER void on_audio_thread(void) {
    free(make(16));
}

static void *allocate_elsewhere(void *unused) {
    await(1);
    free(make(16));
    return unused;
}

static void no_alloc(void) {
    pthread_t other = start(allocate_elsewhere, NULL);
    leaksweep_no_alloc_begin();
    leaksweep_no_alloc_begin();
    leaksweep_no_alloc_end();
    arrive();
    on_audio_thread();
    join(other);
    leaksweep_no_alloc_end();
    free(make(16));
}

HELPER void scratch(void) {
    free(make(24));
}

static void temporaries(void) {
    static void *lasting[100];
    for (int i = 0; i < 100; i++) {
        lasting[i] = make(24);
        scratch();
    }
    for (int i = 0; i < 10; i++) hold(8), free(held);
    for (int i = 0; i < 100; i++) free(lasting[i]);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"check", check},       {"scopes", scopes},          {"roots", roots},
                     {"weak", weak},         {"finalizers", finalizers},  {"statistics", statistics},
                     {"no_alloc", no_alloc}, {"temporaries", temporaries}};
    size_t chosen = 0;
    while (count == 2 && strcmp(scenarios[chosen].name, arguments[1]) != 0) chosen++;
    CHECK(write(1, leaksweep_active() ? "active\n" : "absent\n", 7) == 7);
    QUIETLY(warm_up());
    scenarios[chosen].run();
    return finish();
}
