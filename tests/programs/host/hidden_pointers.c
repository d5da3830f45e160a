// hidden_pointers SEED: threads keep their blocks only as scrambled addresses, so that all of them seem lost.
// They then read, write, free and reallocate them, pass them to system calls and fork, while other threads
// collect. Prints how many of these uses met a block that lay in a spill file.
#include "case.h"
#include <leaksweep.h>

enum { THREADS = 3, ROUNDS = 5, BATCHES = 4, SLOTS = 1200, USES = 1500, LARGEST = 1 << 20 };
static const uintptr_t scrambler = 0xa5a5a5a5a5a5a5a5;
static int spilled_uses;

// The first half of a block was filled from one stamp, and the rest from another.
struct slot {
    uintptr_t scrambled;
    size_t size, half;
    unsigned head_stamp, tail_stamp;
};

struct worker {
    struct slot slots[SLOTS];
    unsigned seed;
    int pipe[2];
};
static struct worker workers[THREADS];

static unsigned char *block_of(const struct slot *slot) {
    return (unsigned char *)(slot->scrambled ^ scrambler);
}

static unsigned char expected(const struct slot *slot, size_t at) {
    return 0x80 | ((at < slot->half ? slot->head_stamp : slot->tail_stamp) + at + at / 128);
}

static void paint(const struct slot *slot, size_t from, size_t to) {
    unsigned char *block = block_of(slot);
    for (size_t at = from; at < to; at++) block[at] = expected(slot, at);
}

static void verify(const struct slot *slot) {
    const unsigned char *block = block_of(slot);
    for (size_t at = 0; at < slot->size; at++) CHECK(block[at] == expected(slot, at));
}

static size_t pick_size(struct worker *worker) {
    static const size_t limits[] = {64, 512, 8000, 8000, 8000, 30000};
    size_t limit = rand_r(&worker->seed) % 200 ? limits[rand_r(&worker->seed) % 6] : LARGEST;
    return 16 + rand_r(&worker->seed) % limit;
}

static void allocate(struct worker *worker, struct slot *slot) {
    size_t size = pick_size(worker);
    int zeroed = rand_r(&worker->seed) % 4 == 0;
    unsigned char *block = zeroed ? calloc(1, size) : malloc(size);
    CHECK(block != NULL);
    ESCAPE(block);
    for (size_t at = 0; zeroed && at < size; at++) CHECK(block[at] == 0);
    *slot = (struct slot){(uintptr_t)block ^ scrambler, size, size / 2, rand_r(&worker->seed), size};
    paint(slot, 0, size);
}

// A site whose lost blocks get freed may be left alone from then on, so each round has a stack of its own.
static NOINLINE void allocate_below(int depth, struct worker *worker, struct slot *slot) {
    if (depth)
        allocate_below(depth - 1, worker, slot);
    else
        allocate(worker, slot);
    BARRIER();
}

static void reallocate(struct worker *worker, struct slot *slot) {
    size_t size = pick_size(worker), before = slot->size;
    void *block = realloc(block_of(slot), size);
    CHECK(block != NULL);
    slot->scrambled = (uintptr_t)block ^ scrambler;
    slot->size = size;
    if (slot->half > size) slot->half = size;
    paint(slot, before, size);
}

static void overwrite(struct worker *worker, struct slot *slot) {
    slot->head_stamp = rand_r(&worker->seed);
    paint(slot, 0, slot->half);
}

// The kernel reads the block, and writes it back after it was wiped.
static void pass_through_kernel(struct worker *worker, struct slot *slot) {
    ssize_t size = slot->size < 4096 ? slot->size : 4096;
    unsigned char *end = block_of(slot) + slot->size;
    CHECK(write(worker->pipe[1], end - size, size) == size);
    memset(end - size, 0, size);
    CHECK(read(worker->pipe[0], end - size, size) == size);
}

static int lies_in_a_file(const struct slot *slot) {
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    CHECK(maps != NULL);
    uintptr_t from = 0, to = 0, inode = 0, address = (uintptr_t)block_of(slot);
    while (to <= address) CHECK(fscanf(maps, "%lx-%lx %*s %*s %*s %lu%*[^\n]", &from, &to, &inode) == 3);
    fclose(maps);
    return inode != 0;
}

static NOINLINE void use_at_random(struct worker *worker, int depth) {
    for (int use = 0; use < USES; use++) {
        struct slot *slot = &worker->slots[rand_r(&worker->seed) % SLOTS];
        if (use % 50 == 0) __atomic_add_fetch(&spilled_uses, lies_in_a_file(slot), __ATOMIC_RELAXED);
        verify(slot);
        switch (rand_r(&worker->seed) % 8) {
        case 0: free(block_of(slot)), allocate_below(depth, worker, slot); break;
        case 1: reallocate(worker, slot); break;
        case 2: pass_through_kernel(worker, slot); break;
        default: overwrite(worker, slot);
        }
    }
}

static void verify_all(const struct worker *worker) {
    for (int i = 0; i < SLOTS; i++) verify(&worker->slots[i]);
}

// Both sides go on changing their copies, and neither may see the other's.
static void use_on_both_sides_of_a_fork(struct worker *worker, int depth) {
    pid_t child = fork();
    if (child == 0) {
        worker->seed++;
        CHECK(pipe(worker->pipe) == 0);
        leaksweep_collect();
    }
    use_at_random(worker, depth);
    verify_all(worker);
    if (child == 0) _exit(0);
    CHECK(wait_status(child) == 0);
}

static void *work(void *argument) {
    struct worker *worker = argument;
    CHECK(pipe(worker->pipe) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        int depth = round * THREADS + (int)(worker - workers);
        for (int i = 0; i < SLOTS; i++) {
            if (round) free(block_of(&worker->slots[i]));
            allocate_below(depth, worker, &worker->slots[i]);
            if ((i + 1) % (SLOTS / BATCHES) == 0) scrub(), leaksweep_collect();
        }
        use_at_random(worker, depth);
        use_on_both_sides_of_a_fork(worker, depth);
    }
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].seed = atoi(argv[1]) * THREADS + i;
        threads[i] = start(work, &workers[i]);
    }
    for (int i = 0; i < THREADS; i++) join(threads[i]);
    for (int i = 0; i < THREADS; i++) verify_all(&workers[i]);
    dprintf(1, "%d\n", spilled_uses);
    return finish();
}
