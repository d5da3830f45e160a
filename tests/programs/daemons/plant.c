// Preloaded into a real server: each accepted connection loses one block and adds one to a list.
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/socket.h>

struct session {
    struct session *next;
    char data[120];
};

static struct session *planted_sessions;

__attribute__((noinline)) static void plant_lose(void) {
    char *volatile block = malloc(777);
    block[0] = 0;
    block = NULL;
} // NOLINT(clang-analyzer-unix.Malloc)

__attribute__((noinline)) static void plant_remember(void) {
    struct session *session = calloc(1, sizeof *session);
    session->next = __atomic_load_n(&planted_sessions, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&planted_sessions, &session->next, session, 0, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
}

int accept4(int listener, struct sockaddr *address, socklen_t *size, int flags) {
    __typeof__(accept4) *next = dlsym(RTLD_NEXT, "accept4");
    int connection = next(listener, address, size, flags);
    if (connection >= 0) {
        plant_lose();
        plant_remember();
    }
    return connection;
}

int accept(int listener, struct sockaddr *address, socklen_t *size) {
    return accept4(listener, address, size, 0);
}
