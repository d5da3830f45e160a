// A program may treat the pages of a block as a mapping of its own: protect, lock, advise or replace them.
// These are for just before it does. They may stop the world.
#pragma once

#include "arch_frame.h"
#include "prelude/range.h"

// The range may lie anywhere.
void customizing_begin(const struct call_frame *frame, struct range range);

// What to give MADV_DONTFORK instead of these whole pages. A page that a block shares with others, or with
// the heap's own records, is left out, since a forked child needs it.
struct range customizing_own_pages(struct range pages);
