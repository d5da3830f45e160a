// crashes HOW: keeps one block, loses another of 80 bytes, and then dies that way.
#include "case.h"
#include <assert.h>

static void *volatile kept;
static volatile int zero, has_crashed;

static NOINLINE void write_to_nowhere(void) {
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static NOINLINE int overflow_stack(const volatile char *outer) { // NOLINT(misc-no-recursion)
    volatile char frame[1024] = {*outer};
    return zero == 1 ? 0 : overflow_stack(frame) + frame[1];
}

static void *crash_in_thread(void *unused) {
    write_to_nowhere();
    return unused;
}

// A stop shows as a gap in this thread's time. Without the library there is none after the crash.
static void *exit_after_pause(void *unused) {
    static char *volatile blocks[1 << 20];
    for (size_t i = 0; i < 1 << 20; i++) blocks[i] = malloc(16);
    arrivals++;
    for (int64_t last = now_ns(), now;; last = now) {
        now = now_ns();
        if (has_crashed && now - last > 1000000) _exit(0);
    }
    return unused;
}

// Far enough to reach the header of the next span, which the other blocks keep in use.
static NOINLINE void overrun_block(void) {
    static char *volatile blocks[4096];
    for (size_t i = 0; i < 4096; i++) blocks[i] = malloc(100);
    memset(blocks[2048], 'x', 128 << 10);
}

// A span's header lies at the start of the 64 KiB around a block, and begins with a link that malloc follows.
static NOINLINE void crash_in_malloc(void) {
    *(volatile uintptr_t *)((uintptr_t)(kept = malloc(3000)) & -65536UL) = 8;
    for (;;) kept = malloc(3000);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    const char *how = argv[1];
    kept = make(40);
    lose(80);
    scrub();
    if (!strcmp(how, "overrun")) overrun_block();
    if (!strcmp(how, "abort") || !strcmp(how, "overrun")) abort();
    if (!strcmp(how, "assert")) assert(argc == 0);
    if (!strcmp(how, "trap")) __builtin_trap();
    if (!strcmp(how, "null_call")) ((void (*)(void))(uintptr_t)zero)();
    if (!strcmp(how, "past_file"))
        *(volatile char *)mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("", 0), 0);
    if (!strcmp(how, "stack")) overflow_stack("");
    if (!strcmp(how, "thread")) join(start(crash_in_thread, NULL));
    if (!strcmp(how, "quit")) raise(SIGQUIT);
    if (!strcmp(how, "in_malloc")) crash_in_malloc();
    if (!strcmp(how, "beside_exit")) {
        start(exit_after_pause, NULL);
        await(1);
        has_crashed = 1;
    }
    write_to_nowhere();
}
