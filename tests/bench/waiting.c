// waiting BLOCKS: holds a random graph of that many blocks, prints its pid, and writes to the graph until
// SIGTERM comes. Then it prints the longest time, in seconds, for which it was held up.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "graph.h"

static volatile sig_atomic_t ending;

static void end(int signal) {
    ending = signal;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    build_graph(strtoul(argv[1], NULL, 0));
    signal(SIGTERM, end);
    printf("%d\n", getpid());
    fflush(stdout);
    double longest = 0;
    struct node *node = newest;
    for (double last = seconds(); !ending; node = node->previous ? node->previous : newest) {
        *(struct node *volatile *)&node->previous = node->previous;
        usleep(100);
        double now = seconds();
        if (now - last > longest) longest = now - last;
        last = now;
    }
    printf("%f\n", longest);
    return 0;
}
