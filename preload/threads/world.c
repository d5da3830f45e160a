#include "threads/world.h"

#include "base/file.h"
#include "base/text.h"
#include "format/channel.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/syscall.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

// A thread that has the signal blocked gets a short wait, since libc blocks all signals for moments.
#define POLL_INTERVAL (2 * MILLISECOND)
#define BLOCKED_PATIENCE (100 * MILLISECOND)
#define PATIENCE (3 * SECOND)
enum { PROC_PATH_MAX = 64, PROC_FILE_MAX = 4096, KERNEL_WORKER_FLAGS = 0x10 | 0x4000 };

// Lies on the stack of a thread that waits in the handler.
struct answer {
    struct answer *next;
    uint64_t tid;
    uintptr_t control;
    const ucontext_t *context;
    struct proc_call call;
    _Atomic uint32_t waiting;
};

#define NO_STOP ((struct answer *)1)
static struct answer *_Atomic answers = NO_STOP;
static _Atomic uint32_t answer_count, answers_awaited, resume_count;

static signal_handler *libc_handler; // for setuid and its kin
static void (*serve_request)(const siginfo_t *request, const ucontext_t *context);

void world_wait_while(_Atomic uint32_t *word, uint32_t value) {
    for (uint32_t resumes = resume_count; *word == value; resumes = resume_count)
        futex_wait(&resume_count, resumes, 0);
}

// Returns the number of the call that the signal interrupted, if /proc told.
static long answer_stop(const ucontext_t *context) {
    struct answer answer = {.next = answers,
                            .tid = (uint64_t)SYSCALL(gettid),
                            .control = thread_pointer(),
                            .context = interrupted_call_program_context(context),
                            .waiting = 1};
    do {
        if (answer.next == NO_STOP) return CALL_UNKNOWN;
    } while (!atomic_compare_exchange_weak(&answers, &answer.next, &answer));
    if (++answer_count >= answers_awaited) futex_wake(&answer_count, 1);
    world_wait_while(&answer.waiting, 1);
    const greg_t *registers = context->uc_mcontext.gregs;
    bool same_call = answer.call.pc == context_pc(context) && answer.call.sp == context_sp(context) &&
                     answer.call.arguments[0] == (uintptr_t)registers[REG_RDI] &&
                     answer.call.arguments[1] == (uintptr_t)registers[REG_RSI];
    return same_call ? answer.call.number : CALL_UNKNOWN;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (info->si_code != SI_QUEUE) {
        if (libc_handler) libc_handler(signal, info, context);
        return;
    }
    if (lock_any_held()) {
        lock_defer_signal(signal, info, context);
        return;
    }
    struct interrupted_call call = {.number = CALL_UNKNOWN};
    if (info->si_errno == CHECK_STOP_THREAD)
        call.number = answer_stop(context);
    else if (serve_request)
        serve_request(info, interrupted_call_program_context(context));
    const struct thread *thread = thread_current;
    if (thread && (thread->state == THREAD_PARKED || thread->state == THREAD_HELD) && !thread->cancelled)
        call = thread->parked_call;
    interrupted_call_resume(context, call);
}

void world_keep_listening(void) {
    struct signal_action old = signal_install(CHECK_SIGNAL, on_signal, SA_RESTART | SA_ONSTACK);
    if (old.handler != on_signal && old.handler != SIGNAL_DEFAULT && old.handler != SIGNAL_IGNORE)
        libc_handler = old.handler;
}

void world_stop_listening(void) {
    world_keep_listening();
    signal_install(CHECK_SIGNAL, SIGNAL_IGNORE, 0);
}

void world_listen(void (*serve)(const siginfo_t *request, const ucontext_t *context)) {
    serve_request = serve;
    world_keep_listening();
}

static struct stopped_thread *find_among(struct stopped_thread *sorted, size_t count, uint64_t tid) {
    while (count) {
        struct stopped_thread *middle = sorted + count / 2;
        if (middle->tid == tid) return middle;
        if (middle->tid < tid) sorted = middle + 1;
        count = middle->tid < tid ? (count - 1) / 2 : count / 2;
    }
    return NULL;
}

struct stopped_thread *world_find(const struct world *world, uint64_t tid) {
    return find_among(world->threads.items, world->threads.count, tid);
}

static long read_task_file(uint64_t proc_id, const char *name, char text[PROC_FILE_MAX]) {
    char path[PROC_PATH_MAX];
    text_format(path, sizeof path, "/proc/self/task/%lu/%s", proc_id, name);
    return file_read_start(path, text, PROC_FILE_MAX);
}

static struct proc_call read_call(uint64_t proc_id) {
    char text[PROC_FILE_MAX];
    struct proc_call call = {.number = CALL_UNKNOWN};
    if (read_task_file(proc_id, "syscall", text) <= 0 || text[0] < '0' || text[0] > '9') return call;
    const char *cursor = text;
    call.number = (long)text_read_number(&cursor, 10);
    for (int i = 0; i < ARGUMENT_REGISTERS; i++) call.arguments[i] = text_read_number(&cursor, 16);
    call.sp = text_read_number(&cursor, 16);
    call.pc = text_read_number(&cursor, 16);
    return call;
}

// True of a thread that has ended, and of the kernel's workers, which run none of the program's code.
static bool never_runs_again(uint64_t proc_id) {
    char path[PROC_PATH_MAX];
    text_format(path, sizeof path, "/proc/self/task/%lu/stat", proc_id);
    struct task_status status;
    long result = task_status_read(path, &status);
    if (result != 0) return result == -ENOENT || result == -ESRCH;
    return status.state == 'Z' || status.state == 'X' || status.flags & KERNEL_WORKER_FLAGS;
}

static bool has_signal_in(uint64_t proc_id, const char *set) {
    char text[PROC_FILE_MAX];
    read_task_file(proc_id, "status", text);
    return text_field(text, set, 16) & SIGNAL_BIT(CHECK_SIGNAL);
}

static bool is_awaited(const struct stopped_thread *thread) {
    return !thread->frame && !thread->context && !thread->gone;
}

static void ask_to_stop(struct stopped_thread *thread, bool may_be_unanswered) {
    struct thread *record = thread->record;
    for (uint32_t state = THREAD_RUNNING; record;) {
        bool parked = state == THREAD_PARKED;
        if (!atomic_compare_exchange_strong(&record->state, &state, parked ? THREAD_HELD : THREAD_SIGNALLED))
            continue;
        if (!parked || record->cancelled) break;
        thread->frame = record->parked_frame;
        return;
    }
    thread->call = read_call(thread->proc_id);
    thread->signalled = true;
    // Signals would pile up behind a thread that keeps them blocked.
    if (may_be_unanswered && has_signal_in(thread->proc_id, "\nSigPnd:")) return;
    long sent = signal_request((int)SYSCALL(getpid), (int)thread->tid, CHECK_SIGNAL, CHECK_STOP_THREAD, 0);
    thread->gone = sent == -ESRCH;
}

static void collect_answers(struct world *world, struct answer **seen) {
    struct answer *newest = answers;
    for (struct answer *answer = newest; answer != *seen; answer = answer->next) {
        struct stopped_thread *thread = world_find(world, answer->tid);
        if (!thread) continue;
        thread->frame = NULL;
        thread->context = answer->context;
        thread->control = answer->control;
        answer->call = thread->call;
    }
    *seen = newest;
}

// False if a thread was given up on.
static bool await_answers(struct world *world) {
    uint64_t began = clock_now();
    struct answer *seen = NULL;
    for (bool quiet = false;;) {
        uint32_t count = answer_count;
        collect_answers(world, &seen);
        uint64_t waited = clock_now() - began;
        uint32_t missing = 0;
        uint32_t hopeless = 0;
        VECTOR_EACH (thread, &world->threads) {
            if (quiet && is_awaited(thread)) thread->gone = never_runs_again(thread->proc_id);
            if (!is_awaited(thread)) continue;
            missing++;
            hopeless += waited > PATIENCE ||
                        (waited > BLOCKED_PATIENCE && has_signal_in(thread->proc_id, "\nSigBlk:") &&
                         (waited > PATIENCE / 4 || read_call(thread->proc_id).number != CALL_UNKNOWN));
        }
        if (missing == hopeless) return !missing;
        answers_awaited = count + missing;
        futex_wait(&answer_count, count, POLL_INTERVAL);
        quiet = answer_count == count;
    }
}

struct listing {
    struct world *world;
    size_t known;
    uint64_t helper_tid;
    bool foreign_proc;
    bool failed;
};

// A process in a new pid namespace may still have the old one's /proc.
static bool proc_is_foreign(void) {
    char name[PROC_PATH_MAX] = "";
    SYSCALL(readlink, "/proc/self", name, sizeof name - 1);
    return text_field(name, "", 10) != (uint64_t)SYSCALL(getpid);
}

// The line lists the thread's numbers from the outermost namespace to its own. 0 if it has ended.
static uint64_t own_number_of(uint64_t proc_id) {
    char text[PROC_FILE_MAX];
    read_task_file(proc_id, "status", text);
    const char *cursor = strstr(text, "\nNSpid:");
    uint64_t tid = 0;
    for (cursor = cursor ? cursor + strlen("\nNSpid:") : ""; *cursor == '\t';)
        tid = text_read_number(&cursor, 10);
    return tid;
}

static void list_thread(int number, void *argument) {
    struct listing *listing = argument;
    struct stopped_thread thread = {.proc_id = (uint64_t)number};
    thread.tid = listing->foreign_proc ? own_number_of(thread.proc_id) : thread.proc_id;
    struct stopped_thread *known = find_among(listing->world->threads.items, listing->known, thread.tid);
    if (known) known->proc_id = thread.proc_id;
    if (!known && thread.tid && thread.tid != listing->helper_tid)
        listing->failed |= !VECTOR_PUSH(&listing->world->threads, thread);
}

// Returns how many threads are new, or -errno.
static long list_threads(struct world *world) {
    struct listing listing = {world, world->threads.count, (uint64_t)SYSCALL(gettid), proc_is_foreign(),
                              false};
    long result = file_list_numbers("/proc/self/task", false, list_thread, &listing);
    VECTOR_SORT(&world->threads);
    if (listing.failed) return -ENOMEM;
    return result < 0 ? result : (long)(world->threads.count - listing.known);
}

static void find_records(struct world *world) {
    threads_lock();
    for (struct thread *record = threads; record; record = record->next) {
        struct stopped_thread *thread = world_find(world, (uint64_t)record->tid);
        if (!thread || !is_awaited(thread) || thread->signalled) continue;
        thread->record = record;
        thread->control = record->control;
    }
    threads_unlock();
}

long world_stop(struct world *world, const struct stopped_thread *self) {
    static bool some_never_answered;
    *world = (struct world){.complete = true, .self = self->tid};
    answers = NULL;
    if (!VECTOR_PUSH(&world->threads, *self)) return -ENOMEM;
    // A thread may start another before it stops, so look until no more appear.
    long found;
    for (int round = 0; (found = list_threads(world)) > 0; round++) {
        if (round == 0) world_keep_listening();
        find_records(world);
        VECTOR_EACH (thread, &world->threads)
            if (is_awaited(thread) && !thread->signalled) ask_to_stop(thread, some_never_answered);
        world->complete = await_answers(world);
        if (world->complete) continue;
        some_never_answered = true;
        VECTOR_EACH (thread, &world->threads)
            if (is_awaited(thread)) thread->call = read_call(thread->proc_id);
        break;
    }
    return MIN(found, 0);
}

void world_resume(struct world *world) {
    VECTOR_EACH (thread, &world->threads) {
        if (thread->record)
            thread->record->state = thread->record->state == THREAD_HELD ? THREAD_PARKED : THREAD_RUNNING;
    }
    for (struct answer *answer = atomic_exchange(&answers, NO_STOP), *next; answer; answer = next) {
        next = answer->next;
        answer->waiting = 0;
    }
    resume_count++;
    futex_wake(&resume_count, INT_MAX);
    VECTOR_FREE(&world->threads);
}
