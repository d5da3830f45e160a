// Sets up as much of the library as stopping threads needs, without standing in front of libc.
#pragma once

#include "safepoint/pause.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

int attached_set_up(void **state);

// A thread with a record. `tid` is set once it has that.
struct test_thread {
    pthread_t id;
    _Atomic int tid;
    _Atomic bool should_end;
    _Atomic long progress;
    void (*run)(struct test_thread *thread);
    void *argument;
};
void test_thread_start(struct test_thread *thread, void (*run)(struct test_thread *thread));
void test_thread_end(struct test_thread *thread);
void test_thread_await_progress(const struct test_thread *thread, long least);
void test_thread_await_sleep(const struct test_thread *thread);

// Calls work() in a stopped world.
void attached_pause(enum stop_kind kind, pause_work *work, void *argument);

// As libc's wrapper does.
void attached_sigaction(int signal, const struct sigaction *action);
