// spill MIB: keeps 20 MB live and leaks that much, in blocks of 16 B to 1 MiB. Prints the milliseconds that a
// collection takes after the first twentieth, and at the end.
#include <leaksweep.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"

enum { LIVE_BLOCKS = 20000, LIVE_SIZE = 1000, COLLECTIONS = 9 };
static void *volatile live[LIVE_BLOCKS];

static __attribute__((noinline)) void leak(size_t total, uint64_t *random) {
    for (size_t done = 0, size; done < total; done += size) {
        size = random_size(random, 4, 20);
        ESCAPE(memset(malloc(size), 0xee, size));
    }
}

// The fastest of several, since the first also writes out whatever has piled up.
static double collection_ms(void) {
    double fastest = 1e9;
    for (int i = 0; i < COLLECTIONS; i++) {
        double start = seconds();
        leaksweep_collect();
        double took = seconds() - start;
        if (took < fastest) fastest = took;
    }
    return fastest * 1e3;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    size_t total = strtoul(argv[1], NULL, 0) << 20;
    uint64_t random = 1;
    for (int i = 0; i < LIVE_BLOCKS; i++) live[i] = memset(malloc(LIVE_SIZE), 0xdd, LIVE_SIZE);
    leak(total / 20, &random);
    double first = collection_ms();
    leak(total - total / 20, &random);
    printf("%.3f %.3f\n", first, collection_ms());
    return 0;
}
