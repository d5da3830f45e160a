#include "report/board.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "prelude/compiler.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>

// A launcher that has been stopped must not hang the program. Waits are counted and not timed, since the
// whole run may have been stopped with it.
#define WAIT_LENGTH (100 * MILLISECOND)
enum { WAITS_MAX = 200, RING_EVERY = CHANNEL_SLOTS / 4 };

struct claim {
    _Atomic uint32_t *state;
    uint32_t expected;
    struct channel_slot *slot;
};

static bool launcher_listens(const struct channel_board *board) {
    return board->presence & FUTEX_TID_MASK;
}

static void ring(struct channel_board *board) {
    board->bell++;
    SYSCALL(futex, &board->bell, FUTEX_WAKE, 1);
}

// Waits while the word has the value. False once waiting is pointless.
static bool wait_on(const struct channel_board *board, _Atomic uint32_t *word, uint32_t value, int *waits) {
    static _Atomic uint64_t given_up_at = UINT64_MAX; // what `freed` was
    if (given_up_at == board->freed) return false;
    struct timespec length = clock_from_ns(WAIT_LENGTH);
    long result = SYSCALL(futex, word, FUTEX_WAIT, value, &length);
    if (result != 0 && result != -EAGAIN && result != -EINTR && ++*waits >= WAITS_MAX)
        given_up_at = board->freed;
    return launcher_listens(board);
}

static bool advance(struct claim *claim, uint32_t phase) {
    uint32_t next = channel_state_after(claim->expected, phase);
    bool advanced = atomic_compare_exchange_strong(claim->state, &claim->expected, next);
    claim->expected = next;
    return advanced;
}

// The lowest slots are tried first, since their pages are in memory.
static bool claim_slot(struct channel_board *board, struct claim *claim) {
    for (int waits = 0;;) {
        uint32_t freed = board->freed;
        for (size_t i = 0; i < CHANNEL_SLOTS; i++) {
            *claim = (struct claim){&board->states[i], board->states[i], &board->slots[i]};
            if (claim->expected % CHANNEL_TURN == CHANNEL_FREE && advance(claim, CHANNEL_CLAIMED))
                return true;
        }
        ring(board);
        if (!wait_on(board, &board->freed, freed, &waits)) return false;
    }
}

// Most messages can wait for the launcher's next round. A result cannot: its programs may soon be deleted.
static bool post(struct channel_board *board, struct channel_message message, const void *payload,
                 struct claim *claim) {
    if (!launcher_listens(board) || !claim_slot(board, claim)) return false;
    claim->slot->message = message;
    if (message.size) memcpy(claim->slot->payload, payload, (size_t)message.size);
    uint64_t sequence = claim->slot->sequence = ++board->sequence;
    if (!advance(claim, CHANNEL_POSTED)) return false;
    if (message.kind >= CHANNEL_RESULT || sequence % RING_EVERY == 0) ring(board);
    return true;
}

bool board_post(struct channel_board *board, struct channel_message message, const void *payload) {
    struct claim claim;
    bool posted = post(board, message, payload, &claim);
    if (!posted) board->lost++;
    return posted;
}

// Other processes can write to the slot, so its size is read once, and not believed.
long board_ask(struct channel_board *board, struct channel_message message, const void *payload, void *answer,
               size_t room) {
    struct claim claim;
    if (!post(board, message, payload, &claim)) return -ETIMEDOUT;
    for (int waits = 0; *claim.state == claim.expected;)
        if (!wait_on(board, claim.state, claim.expected, &waits)) return -ETIMEDOUT;
    long size = *(volatile int32_t *)&claim.slot->message.size;
    if (answer && size > (long)MIN(room, CHANNEL_PAYLOAD_MAX)) size = -EOVERFLOW;
    if (answer && size > 0) memcpy(answer, claim.slot->payload, (size_t)size);
    claim.expected = channel_state_after(claim.expected, CHANNEL_ANSWERED);
    return advance(&claim, CHANNEL_FREE) ? size : -ETIMEDOUT;
}
