// holders list|graph BLOCKS: exits with that many reachable blocks, as one list or as a random graph.
#include <string.h>

#include "graph.h"

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    size_t count = strtoul(argv[2], NULL, 0);
    if (strcmp(argv[1], "graph") == 0) {
        build_graph(count);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct node *node = calloc(1, sizeof *node);
        node->previous = newest;
        newest = node;
    }
    return 0;
}
