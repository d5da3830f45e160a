// An echo server on a loopback port, which it prints. Each connection gets a thread. Each request replaces
// an entry of a cache, from a stack that has seldom been seen before, and leaks a few blocks.
#include <arpa/inet.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

enum { CACHE_ENTRIES = 4096, PATH_DEPTH = 24, LEAKS_PER_REQUEST = 4 };
static void *_Atomic cache[CACHE_ENTRIES];

static void *serve(void *argument) {
    int connection = (int)(intptr_t)argument;
    uint64_t request;
    while (recv(connection, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        uint64_t random = request;
        void *entry = allocate_along(next_random(&random) >> 32, PATH_DEPTH, 200);
        free(atomic_exchange(&cache[request % CACHE_ENTRIES], entry));
        for (int i = 0; i < LEAKS_PER_REQUEST; i++) {
            size_t size = random_size(&random, 4, 12);
            ESCAPE(memset(malloc(size), 0xee, size));
        }
        if (send(connection, &request, sizeof request, MSG_NOSIGNAL) != sizeof request) break;
    }
    close(connection);
    return NULL;
}

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 16) ||
        getsockname(listener, (struct sockaddr *)&address, &size))
        return 1;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, (void *)(intptr_t)connection)) break;
        pthread_detach(thread);
    }
    return 1;
}
