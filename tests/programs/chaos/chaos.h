// The chaos program acts out a random life, and prints what it could observe of it. For one seed that is
// always the same, however its threads are scheduled, so a run with the library must print what a native one
// does.
#pragma once

#include "case.h"
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// One thread's part of a round.
struct actor {
    uint64_t dice;
    size_t log_used;
    char log[16384];
};

unsigned roll(struct actor *actor, unsigned sides);
__attribute__((format(printf, 2, 3))) void observe(struct actor *actor, const char *format, ...);

// The only function whose blocks may be reported or reclaimed.
void make_garbage(size_t kib);
// Without a system call, so that only a signal can stop the thread.
void spin(int microseconds);
// With a time that no signal of the program's shortens.
void nap(int microseconds);
// The signals that the calling thread blocks.
uint64_t blocked_now(void);
// Calls function(argument) as a coroutine.
void run_on_stack(void *stack, size_t size, void (*function)(void *), void *argument);

// The linker gathers the behaviours into one array.
struct behaviour {
    const char *name;
    void (*run)(struct actor *actor);
};
#define BEHAVIOUR(name)                                                                                      \
    static void name(struct actor *actor);                                                                   \
    static const struct behaviour behaviour_##name                                                           \
        __attribute__((used, section("behaviours"))) = {#name, name};                                        \
    static NOINLINE void name(struct actor *actor)

// Between rounds, while there is one thread.
void choose_handlers(struct actor *director);
void change_surroundings(struct actor *director);
