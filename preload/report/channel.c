#include "report/channel.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/syscall.h"
#include "process/process.h"
#include "report/board.h"
#include "report/board_file.h"

#include <errno.h>
#include <string.h>

#define KILL_PATIENCE (3 * SECOND)

_Static_assert((int)COMMAND_BYTES_MAX <= (int)CHANNEL_PAYLOAD_MAX, "a command fits in one message");

static char address[256]; // a copy, since programs write their titles over the environment
static struct channel_board *board;
static uint64_t own_ticket;
static bool is_confined;

void channel_start(void) {
    const char *value = process_variable(CHANNEL_VARIABLE);
    if (!value || strlen(value) >= sizeof address || !board_file_owner(value)) return;
    text_format(address, sizeof address, "%s", value);
    board = board_file_map(address);
}

bool channel_is_open(void) {
    return *address;
}

const char *channel_address(void) {
    return address;
}

static struct channel_message signed_as_ours(struct channel_message message) {
    message.pid = process.pid;
    message.ticket = own_ticket;
    message.ticket_address = (uintptr_t)&own_ticket;
    return message;
}

void channel_send(struct channel_message message, const void *payload) {
    if (board) board_post(board, message.ticket ? message : signed_as_ours(message), payload);
}

void channel_introduce(enum channel_kind kind) {
    if (!board) return;
    struct channel_message message = {.kind = kind,
                                      .other = own_ticket,
                                      .detail = kind == CHANNEL_STARTED ? (int)SYSCALL(getppid) : 0,
                                      .size = (int32_t)process.command_size};
    own_ticket = ++board->tickets;
    channel_send(message, process.command);
    if (is_confined) channel_announce_confinement();
}

void channel_send_result(const char *file, size_t size) {
    for (size_t offset = 0, part; board && offset < size; offset += part) {
        part = MIN(size - offset, CHANNEL_PAYLOAD_MAX);
        struct channel_message message = {.kind = offset + part == size ? CHANNEL_RESULT : CHANNEL_PART,
                                          .other = offset,
                                          .size = (int32_t)part};
        if (!board_post(board, signed_as_ours(message), file + offset)) return;
    }
}

uint64_t channel_expect(int pid, const char *command, size_t size) {
    if (!board) return 0;
    uint64_t ticket = ++board->tickets;
    channel_send(
        (struct channel_message){CHANNEL_EXPECTED, pid, ticket, .other = own_ticket, .size = (int32_t)size},
        command);
    return ticket;
}

long channel_read_proc(const char *path, size_t offset, char *buffer, size_t size) {
    struct channel_message question = {.kind = CHANNEL_READ,
                                       .other = offset,
                                       .detail = (int32_t)MIN(size, CHANNEL_PAYLOAD_MAX),
                                       .size = (int32_t)strlen(path)};
    return board ? board_ask(board, signed_as_ours(question), path, buffer, size) : -ENOENT;
}

void channel_announce_confinement(void) {
    is_confined = true;
    if (board)
        board_ask(board, signed_as_ours((struct channel_message){.kind = CHANNEL_CONFINING}), NULL, NULL, 0);
}

// The question is repeated, so that it holds no slot while the results come in.
void channel_announce_kill(int target) {
    if (!board) return;
    struct channel_message question = signed_as_ours(
        (struct channel_message){CHANNEL_KILLING, .other = ++board->tickets, .detail = target});
    // The first answer may be given before the launcher has heard of a child that has just started.
    board_ask(board, question, NULL, NULL, 0);
    uint64_t began = clock_now();
    for (uint64_t wait = MILLISECOND / 2;
         board_ask(board, question, NULL, NULL, 0) > 0 && clock_now() - began < KILL_PATIENCE;
         wait = MIN(wait + wait / 2, 50 * MILLISECOND))
        clock_sleep(wait);
}
