// Passes the library's variables on to the programs that this one starts, whatever environment they are
// given. Safe in a vfork child, but for the loan.
#pragma once

#include <stddef.h>

// Reads what is to be passed on.
void environment_start(void);
// Takes what a parent added out of `environ`, so that the program finds what it was given.
void environment_hide_additions(void);

// The last value of the variable, or NULL. The program may have replaced getenv.
const char *environment_find(char *const environment[], const char *name);

// How many bytes environment_complete() needs: 0 if the environment will do as it is.
size_t environment_bytes(char *const environment[]);
char **environment_complete(char *const environment[], void *room);

// The environment for a child, with the library's variables. It lives in the caller's frame.
#define CHILD_ENVIRONMENT(environment)                                                                       \
    (environment_bytes(environment)                                                                          \
         ? environment_complete(environment, __builtin_alloca(environment_bytes(environment)))               \
         : (char **)(environment))

// system and popen start their shell inside libc, with `environ`. If the program has taken our variables out,
// that is lent a completed copy. Loans may overlap. The caller is to keep what the first returns in its
// frame, since nothing else may point to it meanwhile.
char **environment_lend(void);
void environment_take_back(char **const *kept);

// Held across fork.
void environment_lock(void);
void environment_unlock(void);
