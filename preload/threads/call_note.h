// What a wrapper notes of the blocking call that its thread is making. A handler may have jumped out of that
// call since, so a note counts only together with a stack pointer that fits it.
#pragma once

#include "arch_frame.h"
#include "os/memory.h"

struct call_note {
    const struct call_frame *frame; // NULL if there is no call
    uintptr_t return_address;
    long number, first_argument;
    uint64_t began; // clock_now(), or clock_now_roughly() where that will do

    // Of the last call that our signal interrupted, wrapped or not.
    uint64_t last_place;
    long last_number;
};

// Between a wrapper's frame and the system call lie only a few small frames of libc's.
enum { CALL_NOTE_DEPTH_MAX = 1024 };

static inline bool call_note_covers(const struct call_note *note, uintptr_t sp) {
    const struct call_frame *frame = note->frame;
    if (!frame || (uintptr_t)frame - sp > CALL_NOTE_DEPTH_MAX) return false;
    uintptr_t slot = (uintptr_t)&frame->return_address;
    return (slot / PAGE_BYTES_MIN == sp / PAGE_BYTES_MIN || memory_is_readable(slot)) &&
           frame->return_address == note->return_address;
}
