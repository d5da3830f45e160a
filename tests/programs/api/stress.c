// stress SEED: threads make, read, drop, free and resurrect objects with weak references and finalizers
// while cycles run. A reference must never dangle, and no object may be finalized twice or while it is held.
#include "case.h"

#include <leaksweep.h>
#include <stdatomic.h>

enum { THREADS = 4, OBJECTS = 60000, SHARED = 4096, HELD = 16, PAYLOAD = 200 };

struct object {
    size_t number;
    struct object *child;
    void *payload;
};

static struct {
    pthread_mutex_t lock;
    leaksweep_weak *weak;
} shared[SHARED];
static _Atomic size_t made, cleared, finalized;
static _Atomic unsigned char finalizations[OBJECTS + 3 * THREADS];
static __thread struct object *resurrected;

static size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

static void verify(const struct object *object, int may_be_finalized) {
    for (; object; object = object->child) {
        CHECK(object->number < sizeof finalizations && intact(object->payload, PAYLOAD));
        CHECK(may_be_finalized || !finalizations[object->number]);
    }
}

static void finalize(void *block, void *number) {
    struct object *object = block;
    verify(object, 1);
    CHECK(object->number == (size_t)number && finalizations[object->number]++ == 0);
    finalized++;
    if (object->number % 8 == 0) resurrected = object;
}

static struct object *create(struct object *child) {
    struct object *object = make(sizeof *object);
    *object = (struct object){made++, child, make(PAYLOAD)};
    CHECK(leaksweep_set_finalizer(object, finalize, (void *)object->number));
    return object;
}

static struct object *exchange(size_t index, struct object *replacement) {
    pthread_mutex_lock(&shared[index].lock);
    struct object *object = leaksweep_weak_get(shared[index].weak);
    cleared += shared[index].weak && !object;
    if (replacement) {
        leaksweep_weak_free(shared[index].weak);
        shared[index].weak = leaksweep_weak_new(replacement);
    }
    pthread_mutex_unlock(&shared[index].lock);
    return object;
}

static void free_by_hand(void) {
    struct object *object = create(NULL);
    leaksweep_weak *weak = leaksweep_weak_new(object);
    finalizations[object->number] = 1;
    free(object->payload);
    free(object);
    CHECK(!leaksweep_weak_get(weak));
    leaksweep_weak_free(weak);
}

static void *work(void *seed) {
    uint64_t state = (uintptr_t)seed;
    struct object *held[HELD] = {0};
    while (made < OBJECTS) {
        struct object **place = &held[random_below(&state, HELD)];
        verify(*place, 0);
        verify(resurrected, 1);
        size_t choice = random_below(&state, 2000);
        if (choice < 800) {
            struct object *child = create(NULL);
            exchange(random_below(&state, SHARED), child);
            exchange(random_below(&state, SHARED), create(child));
        } else if (choice < 1800) {
            *place = exchange(random_below(&state, SHARED), NULL);
        } else if (choice < 1900) {
            free_by_hand();
        } else if (choice < 1999) {
            leaksweep_run_finalizers();
            usleep(500);
        } else if (random_below(&state, 8) == 0) {
            leaksweep_collect();
        }
    }
    return NULL;
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    pthread_t workers[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        workers[i] = start(work, (void *)(strtoul(arguments[1], NULL, 10) * THREADS + i));
    for (size_t i = 0; i < THREADS; i++) join(workers[i]);
    leaksweep_collect();
    leaksweep_run_finalizers();
    CHECK(cleared > 0 && finalized > OBJECTS * 9 / 10);
    return finish();
}
