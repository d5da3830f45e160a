// chaos SEED [BEHAVIOUR]: see chaos.h. With a name, it acts out only that behaviour.
#include "chaos.h"
#include <stdarg.h>
#include <ucontext.h>

enum { ROUNDS = 4, ACTORS_MAX = 5, ACTS = 5 };
extern const struct behaviour __start_behaviours[], __stop_behaviours[];
static const char *only;
static volatile int round_is_over;

unsigned roll(struct actor *actor, unsigned sides) {
    uint64_t mixed = actor->dice += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (unsigned)((mixed >> 32) % sides);
}

void observe(struct actor *actor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    actor->log_used +=
        vsnprintf(actor->log + actor->log_used, sizeof actor->log - actor->log_used, format, arguments);
    va_end(arguments);
    CHECK(actor->log_used < sizeof actor->log);
}

static void print_log(struct actor *actor) {
    CHECK(write(1, actor->log, actor->log_used) == (ssize_t)actor->log_used);
    actor->log_used = 0;
}

NOINLINE void make_garbage(size_t kib) {
    static const unsigned sizes[] = {64, 64, 200, 64, 4096, 1000, 64, 520};
    for (size_t done = 0, i = 0; done < kib << 10; done += sizes[i++ % 8]) {
        void *block = malloc(sizes[i % 8]);
        CHECK(block != NULL);
        ESCAPE(memset(block, 0xee, sizes[i % 8]));
    }
}

void spin(int microseconds) {
    for (volatile int turn = 0; turn < microseconds * 500; turn++) {
    }
}

void nap(int microseconds) {
    struct timespec left = {0, microseconds * 1000L};
    while (nanosleep(&left, &left) != 0) {
    }
}

uint64_t blocked_now(void) {
    sigset_t set = {0};
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &set) == 0);
    return set.__val[0];
}

void run_on_stack(void *stack, size_t size, void (*function)(void *), void *argument) {
    ucontext_t task, back;
    CHECK(getcontext(&task) == 0);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    task.uc_link = &back;
    makecontext(&task, (void (*)(void))function, 1, argument);
    CHECK(swapcontext(&back, &task) == 0);
}

static void *act(void *argument) {
    struct actor *actor = argument;
    for (int i = 0; i < ACTS; i++) {
        const struct behaviour *behaviour =
            __start_behaviours + roll(actor, __stop_behaviours - __start_behaviours);
        for (const struct behaviour *named = __start_behaviours; only && named < __stop_behaviours; named++)
            if (strcmp(named->name, only) == 0) behaviour = named;
        observe(actor, "%s:", behaviour->name);
        behaviour->run(actor);
        observe(actor, "; mask %lx\n", blocked_now());
    }
    return NULL;
}

// Cycles begin in allocations, so somebody has to make them all the time.
static void *allocate_steadily(void *unused) {
    for (int kib = 0; !round_is_over; nap(300)) {
        for (int i = 0; i < 64; i++) free(make(48));
        if (kib++ < 1000) make_garbage(16);
    }
    return unused;
}

static void play_round(struct actor *director) {
    static struct actor actors[ACTORS_MAX];
    pthread_t threads[ACTORS_MAX];
    unsigned count = 1 + roll(director, ACTORS_MAX);
    bool alone = count == 1 && roll(director, 2);
    round_is_over = 0;
    pthread_t allocator = alone ? 0 : start(allocate_steadily, NULL);
    for (unsigned i = 0; i < count; i++) actors[i].dice = roll(director, UINT32_MAX);
    for (unsigned i = 1; i < count; i++) threads[i] = start(act, &actors[i]);
    act(&actors[0]);
    for (unsigned i = 1; i < count; i++) join(threads[i]);
    round_is_over = 1;
    if (!alone) join(allocator);
    for (unsigned i = 0; i < count; i++) print_log(&actors[i]);
}

static void *linger(void *busy) {
    struct node *volatile kept = chain(1);
    arrive();
    while (kept) busy ? spin(100) : nap(100000);
    return NULL;
}

int main(int argc, char **argv) {
    static struct actor director;
    CHECK(argc > 1);
    director.dice = strtoul(argv[1], NULL, 10);
    only = argv[2];
    for (int round = 0; round < ROUNDS; round++) {
        choose_handlers(&director);
        if (roll(&director, 2)) change_surroundings(&director);
        print_log(&director);
        play_round(&director);
    }
    int lingering = (int)roll(&director, 3);
    for (long i = 0; i < lingering; i++) start(linger, (void *)i);
    await(lingering);
    say_ok();
    unsigned ending = roll(&director, 4);
    if (ending == 0) _exit(0);
    if (ending == 1) raise(SIGTERM);
    return 0;
}
