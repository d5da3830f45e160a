// Shared by the test programs. Uses nothing but libc, and no API of any tool.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif
#define HELPER static NOINLINE __attribute__((unused))

// BARRIER after a call keeps it from becoming a jump. ESCAPE keeps an allocation from being deleted.
#define BARRIER() __asm__ volatile("" ::: "memory")
#define ESCAPE(p) __asm__ volatile("" : : "r"(p) : "memory")
#define CHECK(c) ((c) ? (void)0 : check_failed(__LINE__, #c))

HELPER __attribute__((noreturn)) void check_failed(int line, const char *text) {
    char msg[256];
    snprintf(msg, sizeof msg, "FAIL line %d: %s (errno %d)\n", line, text, errno);
    _exit(write(1, msg, strlen(msg)) > 0 ? 99 : 98);
}

// Zeroes 32 KiB of dead stack below the caller, and the caller-saved registers.
#ifdef __aarch64__
void scrub(void) __asm__("scrub");
__asm__(
    ".pushsection .text\n.balign 4\n.local scrub\n.type scrub, %function\nscrub: .cfi_startproc\n"
    "mov x0, sp; sub sp, sp, 32768; .cfi_adjust_cfa_offset 32768\n"
    "1: stp xzr, xzr, [x0, -16]!; cmp sp, x0; b.lo 1b\n"
    "add sp, sp, 32768; .cfi_adjust_cfa_offset -32768\n"
    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n mov x\\n, xzr\n .endr\n"
    ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n movi v\\n\\().2d, 0\n .endr\n"
    "ret; .cfi_endproc\n.popsection");
#else
HELPER __attribute__((naked)) void scrub(void) {
    __asm__("sub $32768, %rsp; .cfi_adjust_cfa_offset 32768\n"
            "mov %rsp, %rdi; mov $4096, %ecx; xor %eax, %eax; rep stosq\n"
            "add $32768, %rsp; .cfi_adjust_cfa_offset -32768\n"
            ".irp r,rdx,rsi,rdi,r8,r9,r10,r11\n xor %\\r, %\\r\n .endr\n"
            ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %xmm\\n, %xmm\\n\n .endr\n"
            "ret");
}
#endif

// A system call by an instruction of the program's own, with its number in a variable.
HELPER long raw_call(long number, long a, long b, long c, long d) {
#ifdef __aarch64__
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
    return x0;
#else
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
    return number;
#endif
}

HELPER void say_ok(void) {
    CHECK(write(1, "ok\n", 3) == 3);
}
// The usual end of main: `return finish();`
#define finish() (say_ok(), scrub(), 0)

// Every pattern byte has its top bit set, so no run of them can be taken for an address.
HELPER void *fill(void *p, size_t n) {
    CHECK(p != NULL);
    for (size_t i = 0; i < n; i++) ((unsigned char *)p)[i] = 0x80 | ((i + n) & 0x7f);
    ESCAPE(p);
    return p;
}
HELPER int intact(const void *p, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (((const unsigned char *)p)[i] != (0x80 | ((i + n) & 0x7f))) return 0;
    return 1;
}
HELPER void *make(size_t n) {
    return fill(malloc(n), n);
}
HELPER uintptr_t make_inverted(size_t n) {
    return ~(uintptr_t)make(n);
}
HELPER void lose(size_t n) {
    ESCAPE(make(n));
}
// Lets a tool that starts at the first malloc start here, so that the case tests one thing.
HELPER void warm_up(void) {
    free(make(8));
}
HELPER void *map_pages(size_t n, int flags) {
    void *p = mmap(NULL, n, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    CHECK(p != MAP_FAILED);
    return p;
}

// Threads: a worker calls park() or arrive(); main calls await(number of arrivals).
static int arrivals __attribute__((unused));
HELPER pthread_t start(void *(*fn)(void *), void *arg) {
    pthread_t t;
    CHECK(pthread_create(&t, NULL, fn, arg) == 0);
    return t;
}
HELPER void join(pthread_t t) {
    CHECK(pthread_join(t, NULL) == 0);
}
HELPER void arrive(void) {
    __atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST);
}
HELPER void park(void) {
    scrub();
    arrive();
    while (pause() < 0) {
    }
}
HELPER void await(int n) {
    while (__atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < n) usleep(1000);
    usleep(20000);
}
HELPER int wait_status(pid_t pid) {
    int status;
    CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
    return status;
}
HELPER int64_t now_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

// gc_* cases: checkable lists of 64-byte nodes to keep, and garbage of the same and nearby sizes.
enum { CHAIN_NODES = 200 };
struct node {
    struct node *next;
    uint64_t stamp;
    unsigned char body[48];
};
HELPER struct node *chain(uint64_t id) {
    struct node *head = NULL;
    for (uint64_t i = CHAIN_NODES; i-- > 0;) {
        struct node *n = (struct node *)malloc(sizeof *n);
        CHECK(n != NULL);
        fill(n->body, sizeof n->body);
        n->stamp = ~(id * CHAIN_NODES + i);
        n->next = head;
        head = n;
    }
    return head;
}
HELPER int chain_intact(const void *head, uint64_t id) {
    const struct node *n = (const struct node *)head;
    for (uint64_t i = 0; i < CHAIN_NODES; i++, n = n->next)
        if (!n || n->stamp != ~(id * CHAIN_NODES + i) || !intact(n->body, sizeof n->body)) return 0;
    return n == NULL;
}
HELPER void churn(size_t mib) {
    static const unsigned short sizes[8] = {64, 32, 64, 200, 64, 520, 72, 1000};
    for (size_t done = 0, i = 0; done < mib << 20; done += sizes[i++ % 8]) {
        void *p = malloc(sizes[i % 8]);
        CHECK(p != NULL);
        memset(p, 0xee, sizes[i % 8]);
        ESCAPE(p);
    }
}
