// A daemon to look inside. It obeys one word a line on stdin, and answers each with a line: its pid.
#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))

enum { NOBODY = 65534, BATCH = 100, TICK_MS = 2, LONG_WAIT_MS = 400, LONG_WRITE = 8 << 20 };

struct entry {
    struct entry *next;
    char *key;
    char data[48];
};

struct entry *session_cache;
void *warm_pool[BATCH];

KEEP_FRAME static void lose_request(void) {
    char *volatile request = malloc(100);
    request[0] = 0;
    request = NULL;
} // NOLINT(clang-analyzer-unix.Malloc)

KEEP_FRAME static char *make_key(void) {
    char *key = malloc(32);
    memcpy(key, "key", sizeof "key");
    return key;
}

KEEP_FRAME static void cache_put(void) {
    struct entry *entry = calloc(1, sizeof *entry);
    entry->key = make_key();
    entry->next = session_cache;
    session_cache = entry;
}

// Overwrites what the calls before it left on the stack and in registers, so that counts are exact.
KEEP_FRAME static void scrub(void) {
    char area[1 << 14];
    explicit_bzero(area, sizeof area);
    free(calloc(1, 1000));
}

KEEP_FRAME static void repeat(void (*action)(void)) {
    for (volatile int i = 0; i < BATCH; i++) action();
    scrub();
}

static void lose(void) {
    repeat(lose_request);
}

static void grow(void) {
    repeat(cache_put);
}

static void trim(void) {
    while (session_cache) {
        struct entry *entry = session_cache;
        session_cache = entry->next;
        free(entry->key);
        free(entry);
    }
}

static void warm(void) {
    for (int i = 0; i < BATCH; i++) warm_pool[i] = malloc(1000);
}

static void start(void *(*function)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0) abort();
}

static void *leak_steadily(void *unused) {
    for (;;) {
        lose_request();
        cache_put();
        poll(NULL, 0, TICK_MS);
    }
    return unused;
}

static void drip(void) {
    start(leak_steadily, NULL);
}

static void *churn(void *unused) {
    void *volatile blocks[64] = {0};
    for (unsigned i = 0;; i++) {
        free(blocks[i % 64]);
        blocks[i % 64] = malloc(16 + i % 900);
    }
    return unused;
}

static void busy(void) {
    start(churn, NULL);
}

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void disturbed(const char *call) {
    fprintf(stderr, "%s was disturbed: %s\n", call, strerror(errno));
    _exit(1);
}

static void *sleep_for_ever(void *use_poll) {
    for (;;) {
        long began = milliseconds();
        struct timespec length = {.tv_nsec = LONG_WAIT_MS * 1000000L};
        int status = use_poll ? poll(NULL, 0, LONG_WAIT_MS) : nanosleep(&length, NULL);
        if (status != 0 || milliseconds() - began < LONG_WAIT_MS) disturbed(use_poll ? "poll" : "nanosleep");
    }
}

static int ends[2];

static void *write_for_ever(void *unused) {
    static char data[LONG_WRITE];
    while (write(ends[1], data, sizeof data) == sizeof data) {
    }
    disturbed("write");
    return unused;
}

static void *read_slowly(void *unused) {
    static char data[1 << 16];
    while (read(ends[0], data, sizeof data) > 0 && poll(NULL, 0, TICK_MS) == 0) {
    }
    disturbed("read");
    return unused;
}

static void block(void) {
    if (pipe(ends) != 0) abort();
    start(sleep_for_ever, NULL);
    start(sleep_for_ever, ends);
    start(write_for_ever, NULL);
    start(read_slowly, NULL);
}

// The child takes the commands from here on.
static void fork_child(void) {
    if (fork() == 0) return;
    if (wait(NULL) < 0) disturbed("wait");
    _exit(0);
}

// It keeps stdin and stdout, so it ends with the test.
static void daemonize(void) {
    if (daemon(0, 1) != 0) abort();
    closefrom(STDERR_FILENO + 1);
}

static void drop(void) {
    if (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0) abort();
}

// The working directory becomes the root.
static void confine(void) {
    if (chroot(".") != 0) abort();
}

static void ping(void) {
}

static const struct {
    const char *name;
    void (*action)(void);
} commands[] = {
    {"lose", lose},           {"grow", grow}, {"trim", trim},   {"warm", warm},
    {"drip", drip},           {"busy", busy}, {"block", block}, {"fork", fork_child},
    {"daemonize", daemonize}, {"drop", drop}, {"ping", ping},   {"confine", confine},
};

KEEP_FRAME static void obey(const char *word) {
    size_t i = 0;
    while (strcmp(commands[i].name, word) != 0)
        if (++i == sizeof commands / sizeof *commands) abort();
    commands[i].action();
    printf("%d\n", getpid());
    fflush(stdout);
}

int main(void) {
    char word[32];
    while (scanf("%31s", word) == 1) obey(word);
    if (errno == EINTR && ferror(stdin)) disturbed("scanf");
    return 0;
}
