// stall [NODES [REQUESTS]]: a server with a large live heap handles 200,000 requests, one each 50 us. Each
// writes to the heap and leaks 8 KiB, 1.5 GiB in all. Prints the longest request in milliseconds.
#include "graph.h"
#include <string.h>

int main(int argc, char **argv) {
    build_graph(argc > 1 ? strtoul(argv[1], NULL, 0) : 8 << 20);
#ifdef BDWGC
    GC_gcollect();
#endif
    struct node *cursor = newest;
    int requests = argc > 2 ? atoi(argv[2]) : 200000;
    double longest = 0;
    for (int request = 0; request < requests; request++) {
        double start = seconds();
        for (int i = 0; i < 32; i++) {
            void *lost = memset(malloc(248), 0xee, 248);
            ESCAPE(lost);
        }
        cursor = cursor->edge[request % 3];
        cursor->data[0]++;
        double took;
        while ((took = seconds() - start) < 50e-6) {
        }
        if (took > longest) longest = took;
    }
    printf("%.2f\n", longest * 1e3);
    return 0;
}
