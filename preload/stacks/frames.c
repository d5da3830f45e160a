// The store is a sequence of runs: a word that names the caller's link, then locations. A link is the index
// of a location, whose caller is in the word before it. So a link only ever leads to lower ones.
#include "stacks/frames.h"

#include "prelude/compiler.h"
#include "stacks/store.h"

#include <string.h>

static const uint32_t RUN_START = 1U << 31;

struct group {
    uint64_t kept;  // a bit for each of 64 words
    uint32_t below; // how many words of earlier groups are kept
};

static VECTOR(uint32_t) words;
static VECTOR(struct group) groups;
static uint32_t epoch;

uint32_t *frames_append(frame_link caller, size_t count, frame_link *first) {
    if (words.count + count >= RUN_START || !STORE_RESERVE(&words, words.count + count + 1)) return NULL;
    if (!caller || caller + 1 != words.count) words.items[words.count++] = RUN_START | caller;
    *first = (frame_link)words.count;
    words.count += count;
    return &words.items[*first];
}

uint32_t frames_next(frame_link *link) {
    uint32_t location = words.items[*link], before = words.items[*link - 1];
    *link = before & RUN_START ? before - RUN_START : *link - 1;
    return location;
}

size_t frames_bytes(void) {
    return words.count * sizeof *words.items;
}

bool frames_begin_pruning(void) {
    size_t count = words.count / 64 + 1;
    if (!STORE_RESERVE(&groups, count)) return false;
    groups.count = count;
    memset(groups.items, 0, count * sizeof *groups.items);
    // Link 0 must stay what it is.
    groups.items[0].kept = words.count != 0;
    return true;
}

void frames_keep(frame_link link) {
    while (link && !(groups.items[link / 64].kept >> link % 64 & 1)) {
        groups.items[link / 64].kept |= 1ULL << link % 64;
        link = words.items[link] & RUN_START ? words.items[link] - RUN_START : link - 1;
    }
}

frame_link frames_moved(frame_link link) {
    const struct group *group = &groups.items[link / 64];
    return group->below + (uint32_t)__builtin_popcountll(group->kept & ((1ULL << link % 64) - 1));
}

void frames_compact(void) {
    uint32_t count = 0;
    for (size_t i = 0; i < groups.count; i++) {
        groups.items[i].below = count;
        for (uint64_t kept = groups.items[i].kept; kept; kept &= kept - 1) {
            uint32_t word = words.items[i * 64 + (size_t)__builtin_ctzll(kept)];
            words.items[count++] = word & RUN_START ? RUN_START | frames_moved(word - RUN_START) : word;
        }
    }
    words.count = count;
    epoch++;
}

void frames_end_pruning(void) {
    groups.count = 0;
}

uint32_t frames_epoch(void) {
    return epoch;
}
