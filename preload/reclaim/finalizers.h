// Clears weak references and queues finalizers, and runs the queue when the program asks.
#pragma once

#include "heap/notes.h"
#include "reclaim/findings.h"

// A NULL function removes the finalizer. False if the address is in no block, or memory is short.
bool finalizer_set(void *address, finalizer_function *function, void *data);

// Acts on the findings' notes, once.
void finalizers_apply(const struct findings *findings);

// Runs the queue on the calling thread, most recently set first. Returns how many ran.
size_t finalizers_run(void);
