#include "cli/mailbox.h"

#include "cli/admission.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ABANDONED_AFTER_US = 5 * G_USEC_PER_SEC, POLL_WITHOUT_THREAD_MS = 1 };

struct mailbox {
    message_handler *handle;
    void *context;
    int board_fd;
    struct channel_board *board;
    struct admission *admission;
    char *address;

    // A futex cannot be polled, so a thread waits for the bell, and makes this descriptor readable.
    int rung;
    GThread *listener;
    _Atomic bool closing;
    struct robust_list_head robust_list;
    struct robust_list robust_entry;

    struct {
        uint32_t state;
        gint64 since;
    } seen[CHANNEL_SLOTS];
};

static void wake_all(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

// Sealed, or one process could shorten the file, and so crash the others.
static bool make_board(struct mailbox *mailbox, struct stat *status) {
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < sizeof *mailbox->board) {
        errno = EFBIG; // and not SIGXFSZ
        return false;
    }
    int fd = mailbox->board_fd = memfd_create("leaksweep", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, sizeof *mailbox->board) != 0 || fstat(fd, status) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return false;
    void *board = mmap(NULL, sizeof *mailbox->board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (board == MAP_FAILED) return false;
    mailbox->board = board;
    mailbox->board->presence = (uint32_t)getpid();
    return true;
}

struct mailbox *mailbox_open(message_handler *handle, void *context, GError **error) {
    struct mailbox *mailbox = g_new(struct mailbox, 1);
    *mailbox = (struct mailbox){
        .handle = handle, .context = context, .board_fd = -1, .rung = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    struct stat status = {0};
    if (mailbox->rung >= 0 && make_board(mailbox, &status))
        mailbox->admission = admission_open(mailbox->board_fd, error);
    else
        failure_from_errno(error, "cannot make room for results");
    if (!mailbox->admission) {
        mailbox_close(mailbox);
        return NULL;
    }
    mailbox->address =
        g_strdup_printf("%s%d:%d:%ju:%s", admission_token(mailbox->admission), getpid(), mailbox->board_fd,
                        (uintmax_t)status.st_ino, admission_path(mailbox->admission));
    return mailbox;
}

uint32_t mailbox_close(struct mailbox *mailbox) {
    struct channel_board *board = mailbox->board;
    uint32_t lost = board ? board->lost : 0;
    mailbox->closing = true;
    if (board) {
        board->bell++;
        wake_all(&board->bell);
        if (mailbox->listener) g_thread_join(mailbox->listener);
        board->presence = 0;
        munmap(board, sizeof *board);
    }
    if (mailbox->admission) admission_close(mailbox->admission);
    if (mailbox->board_fd >= 0) close(mailbox->board_fd);
    if (mailbox->rung >= 0) close(mailbox->rung);
    g_free(mailbox->address);
    g_free(mailbox);
    return lost;
}

const char *mailbox_address(const struct mailbox *mailbox) {
    return mailbox->address;
}

// However this thread ends, the kernel clears its number from the board.
static void *listen_for_bell(void *argument) {
    struct mailbox *mailbox = argument;
    struct channel_board *board = mailbox->board;
    mailbox->robust_entry.next = &mailbox->robust_list.list;
    mailbox->robust_list =
        (struct robust_list_head){{&mailbox->robust_entry},
                                  (long)((uintptr_t)&board->presence - (uintptr_t)&mailbox->robust_entry),
                                  NULL};
    syscall(SYS_set_robust_list, &mailbox->robust_list, sizeof mailbox->robust_list);
    board->presence = (uint32_t)gettid();
    for (uint32_t bell = board->bell; !mailbox->closing; bell = board->bell) {
        eventfd_write(mailbox->rung, 1);
        while (board->bell == bell) syscall(SYS_futex, &board->bell, FUTEX_WAIT, bell, NULL);
    }
    return NULL;
}

static bool change_state(struct channel_board *board, size_t slot, uint32_t state, uint32_t phase) {
    return atomic_compare_exchange_strong(&board->states[slot], &state, channel_state_after(state, phase));
}

// Any process of the run can write to the slot, so it is copied before it is looked at.
static void handle_slot(struct mailbox *mailbox, size_t index) {
    struct channel_board *board = mailbox->board;
    struct channel_slot *slot = &board->slots[index];
    uint32_t state = board->states[index];
    struct channel_message message = slot->message;
    atomic_signal_fence(memory_order_seq_cst);
    g_autoptr(GBytes) payload =
        g_bytes_new(slot->payload, (size_t)CLAMP(message.size, 0, CHANNEL_PAYLOAD_MAX));
    bool is_question = message.kind >= CHANNEL_READ;
    if (!is_question) change_state(board, index, state, CHANNEL_FREE);
    int size = mailbox->handle(&message, payload, slot->payload, mailbox->context);
    if (!is_question) return;
    slot->message.size = size;
    change_state(board, index, state, CHANNEL_ANSWERED);
    wake_all(&board->states[index]);
}

struct posted {
    uint64_t sequence;
    size_t slot;
};

static int by_sequence(const void *left, const void *right) {
    const struct posted *a = left, *b = right;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

// A message that is numbered during the search may follow one in a slot that the search has passed.
static void handle_posted(struct mailbox *mailbox) {
    struct channel_board *board = mailbox->board;
    struct posted posted[CHANNEL_SLOTS];
    size_t count = 0;
    uint64_t last = board->sequence;
    for (size_t slot = 0; slot < CHANNEL_SLOTS; slot++)
        if (board->states[slot] % CHANNEL_TURN == CHANNEL_POSTED && board->slots[slot].sequence <= last)
            posted[count++] = (struct posted){board->slots[slot].sequence, slot};
    qsort(posted, count, sizeof *posted, by_sequence);
    for (size_t i = 0; i < count; i++) handle_slot(mailbox, posted[i].slot);
}

// A sender that is killed leaves its slot taken. One that is merely stopped would lose its message, so slots
// are taken back only once they are scarce.
static void take_back_abandoned(struct mailbox *mailbox) {
    size_t abandoned[CHANNEL_SLOTS];
    size_t count = 0;
    gint64 now = g_get_monotonic_time();
    for (size_t slot = 0; slot < CHANNEL_SLOTS; slot++) {
        uint32_t state = mailbox->board->states[slot];
        uint32_t phase = state % CHANNEL_TURN;
        if (state != mailbox->seen[slot].state || phase == CHANNEL_FREE || phase == CHANNEL_POSTED)
            mailbox->seen[slot].since = now;
        mailbox->seen[slot].state = state;
        if (now - mailbox->seen[slot].since > ABANDONED_AFTER_US) abandoned[count++] = slot;
    }
    for (size_t i = 0; count > CHANNEL_SLOTS / 2 && i < count; i++)
        change_state(mailbox->board, abandoned[i], mailbox->seen[abandoned[i]].state, CHANNEL_FREE);
}

void mailbox_serve(struct mailbox *mailbox, int also, int timeout_ms) {
    if (!mailbox->listener) mailbox->listener = g_thread_try_new("mailbox", listen_for_bell, mailbox, NULL);
    if (!mailbox->listener && timeout_ms) timeout_ms = POLL_WITHOUT_THREAD_MS;
    struct pollfd own[] = {{.fd = also, .events = POLLIN}, {.fd = mailbox->rung, .events = POLLIN}};
    g_autoptr(GArray) watched =
        g_array_append_vals(g_array_new(false, false, sizeof *own), own, G_N_ELEMENTS(own));
    admission_list_descriptors(mailbox->admission, watched);
    struct pollfd *all = &g_array_index(watched, struct pollfd, 0);
    int ready = poll(all, watched->len, timeout_ms);
    eventfd_t rings = 0;
    if (all[1].revents) eventfd_read(mailbox->rung, &rings);
    if (ready > !!all[0].revents + !!all[1].revents) admission_serve(mailbox->admission);
    handle_posted(mailbox);
    take_back_abandoned(mailbox);
    mailbox->board->freed++;
    wake_all(&mailbox->board->freed);
}
