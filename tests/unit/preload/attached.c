#include "attached.h"

#include "process/process.h"
#include "safepoint/dispositions.h"
#include "safepoint/handlers.h"
#include "safepoint/request_signal.h"

#include <unistd.h>

static void ignore_request(enum check_request request, uint64_t value, struct caller caller) {
    (void)request, (void)value, (void)caller;
}

static void just_die(int signal, const ucontext_t *context) {
    (void)signal, (void)context;
}

int attached_set_up(void **state) {
    (void)state;
    process_describe();
    thread_adopt();
    handlers_start(just_die);
    request_signal_start(ignore_request);
    process.phase = PROCESS_RUNNING;
    return 0;
}

static void *run_thread(void *argument) {
    struct test_thread *thread = argument;
    thread_adopt();
    thread->tid = gettid();
    thread->run(thread);
    return NULL;
}

void test_thread_start(struct test_thread *thread, void (*run)(struct test_thread *thread)) {
    // cmocka installs these for each test, and they would be foreign.
    for (int signal = 1; signal < NSIG; signal++)
        if (SIGNAL_BIT(signal) & SYNCHRONOUS_SIGNALS) dispositions_adopt(signal, SIG_DFL);
    thread->run = run;
    assert_int_equal(pthread_create(&thread->id, NULL, run_thread, thread), 0);
    request_signal_keep();
    while (!thread->tid) usleep(100);
}

void test_thread_end(struct test_thread *thread) {
    thread->should_end = true;
    assert_int_equal(pthread_join(thread->id, NULL), 0);
}

void test_thread_await_progress(const struct test_thread *thread, long least) {
    while (thread->progress < least) usleep(100);
}

void test_thread_await_sleep(const struct test_thread *thread) {
    while (task_read_call((uint64_t)thread->tid).number == CALL_UNKNOWN) usleep(100);
}

struct job {
    enum stop_kind kind;
    pause_work *work;
    void *argument;
};

static long pause_here(struct call_frame *frame, void *argument) {
    const struct job *job = argument;
    pause_lock();
    pause_world((struct caller){.frame = frame}, job->kind, job->work, job->argument);
    pause_unlock();
    return 0;
}

void attached_pause(enum stop_kind kind, pause_work *work, void *argument) {
    frame_call(pause_here, &(struct job){kind, work, argument});
}

void attached_sigaction(int signal, const struct sigaction *action) {
    assert_int_equal(dispositions_change(sigaction, signal, action, NULL), 0);
}
