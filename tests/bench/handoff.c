// handoff [THREADS]: threads swap blocks of mixed sizes through shared slots, so that most blocks
// are freed by a thread other than the one that allocated them.
#include <pthread.h>
#include <stdatomic.h>

#include "bench.h"

enum { SLOTS = 1 << 14, OPERATIONS = 16000000, MAX_THREADS = 256 };
static void *_Atomic slots[SLOTS];
static int threads;

static void *work(void *seed) {
    uint64_t random = (uintptr_t)seed;
    for (int i = 0; i < OPERATIONS / threads; i++) {
        next_random(&random);
        char *block = malloc(16 + (random >> 56) * (i % 16 ? 1 : 8));
        block[0] = 1;
        free(atomic_exchange(&slots[(random >> 32) % SLOTS], block));
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t ids[MAX_THREADS];
    threads = argc > 1 ? atoi(argv[1]) : 8;
    if (threads < 1 || threads > MAX_THREADS) return 2;
    for (int i = 0; i < threads; i++) pthread_create(&ids[i], NULL, work, (void *)(uintptr_t)(i + 1));
    for (int i = 0; i < threads; i++) pthread_join(ids[i], NULL);
    return 0;
}
