// tenant STEP...: a program for kernels that differ. It has one thread, and builds with an old glibc.
#include "case.h"
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>

enum { MIB = 1 << 20, SEED = 7, GARBAGE_SIZE = 256, BUFFER_BYTES = 64 << 10, BUFFER_COUNT = 4000 };

static int epoll_set;
static timer_t timer;
static void **mapped;
static void *(*fetch)(void);

// ---- Each keeps the only pointer to a chain where a scan has to ask the kernel for it ----

static void *fetch_from_epoll(void) {
    struct epoll_event event;
    CHECK(epoll_wait(epoll_set, &event, 1, 0) == 1);
    return event.data.ptr;
}

static void make_epoll_set(void) {
    CHECK((epoll_set = epoll_create1(0)) >= 0);
}

static void keep_in_epoll(void) {
    int ends[2];
    make_epoll_set();
    struct epoll_event event = {EPOLLOUT, {.ptr = chain(SEED)}};
    CHECK(pipe(ends) == 0 && epoll_ctl(epoll_set, EPOLL_CTL_ADD, ends[1], &event) == 0);
    fetch = fetch_from_epoll;
}

static void *fetch_from_timer(void) {
    sigset_t alarm;
    siginfo_t info;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    CHECK(sigprocmask(SIG_BLOCK, &alarm, NULL) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sigwaitinfo(&alarm, &info) == SIGALRM);
    return info.si_ptr;
}

static void keep_in_timer(void) {
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM, .sigev_value.sival_ptr = chain(SEED)};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    fetch = fetch_from_timer;
}

static void *fetch_from_mapping(void) {
    return *mapped;
}

static void keep_uninherited(void) {
    mapped = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapped != MAP_FAILED);
    CHECK(madvise(mapped, BUFFER_BYTES, MADV_DONTFORK) == 0);
    *mapped = chain(SEED);
    fetch = fetch_from_mapping;
}

static void keep_in_sparse_mapping(void) {
    mapped =
        mmap(NULL, 1024L * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(mapped != MAP_FAILED);
    *mapped = chain(SEED);
    fetch = fetch_from_mapping;
}

static void verify(void) {
    CHECK(chain_intact(fetch(), SEED));
}

// ---- Memory ----

static void lose_100_mib(void) {
    for (int i = 0; i < 100 * MIB / GARBAGE_SIZE; i++) {
        void *block = malloc(GARBAGE_SIZE);
        CHECK(block != NULL);
        ESCAPE(memset(block, 0xee, GARBAGE_SIZE));
    }
}

// As a server has one for each idle connection.
static void make_sparse_buffers(void) {
    static char *volatile buffers[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; i++) {
        CHECK((buffers[i] = malloc(BUFFER_BYTES)) != NULL);
        buffers[i][0] = 1;
    }
}

// The kernel keeps their contents for as long as the child lives, which ends with the machine.
static void fill_pipes(void) {
    static char contents[MIB];
    for (int i = 0; i < 228; i++) {
        int ends[2];
        CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, MIB) == MIB &&
              write(ends[1], contents, MIB) == MIB);
    }
    if (fork() == 0) pause();
}

static void say_peak(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && dprintf(1, "%ld\n", usage.ru_maxrss * 1024) > 0);
}

static void say_pid_and_wait(void) {
    char byte;
    CHECK(dprintf(1, "%d\n", getpid()) > 0 && read(0, &byte, 1) == 0);
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"epoll", keep_in_epoll},
    {"empty_epoll", make_epoll_set},
    {"timer", keep_in_timer},
    {"uninherited", keep_uninherited},
    {"sparse_mapping", keep_in_sparse_mapping},
    {"verify", verify},
    {"garbage", lose_100_mib},
    {"sparse", make_sparse_buffers},
    {"peak", say_peak},
    {"fill_pipes", fill_pipes},
    {"wait", say_pid_and_wait},
};

int main(int argc, char **argv) {
    for (int word = 1; word < argc; word++) {
        size_t i = 0;
        while (strcmp(steps[i].name, argv[word]) != 0) CHECK(++i < sizeof steps / sizeof *steps);
        steps[i].run();
        scrub();
    }
    return 0;
}
