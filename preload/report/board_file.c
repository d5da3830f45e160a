#include "report/board_file.h"

#include "base/text.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "procfs/task.h"
#include "report/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

// Within the usual limit, and out of the way of the numbers that programs choose.
enum { KEPT_FD_FIRST = 900, KEPT_FD_END = 916 };

struct address {
    const char *token, *path;
    int pid, fd;
    uint64_t inode;
};

static struct address parse(const char *text) {
    uint64_t numbers[3] = {0};
    const char *cursor = text + strnlen(text, CHANNEL_TOKEN_SIZE);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = text_read_number(&cursor, 10);
        if (*cursor++ != ':') return (struct address){0};
    }
    return (struct address){text, cursor, (int)numbers[0], (int)numbers[1], numbers[2]};
}

int board_file_owner(const char *address) {
    return parse(address).pid;
}

static bool is_board(const struct address *address, const struct stat *status) {
    return S_ISREG(status->st_mode) && !status->st_nlink && status->st_ino == address->inode &&
           status->st_size == sizeof(struct channel_board);
}

// The pid may be another process's by now, and merely opening one of its files could have effects.
static long open_through_proc(const struct address *address) {
    char path[TASK_PATH_BYTES];
    struct stat status = {0};
    task_path_of_descriptor(address->pid, address->fd, path);
    SYSCALL(newfstatat, AT_FDCWD, path, &status);
    return is_board(address, &status) ? SYSCALL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -ENOENT;
}

static long ask_launcher(const struct address *address) {
    long socket = socket_connect(address->path, false, LISTENER_RECEIVES);
    if (socket < 0 && socket != -EAGAIN) socket = socket_connect(address->path, true, LISTENER_RECEIVES);
    if (socket < 0) return socket;
    long fd =
        socket_write(socket, address->token, CHANNEL_TOKEN_SIZE) ? socket_receive_descriptor(socket) : -EIO;
    SYSCALL(close, socket);
    return fd;
}

static long open_anew(const struct address *address) {
    long fd = open_through_proc(address);
    return fd >= 0 ? fd : ask_launcher(address);
}

static long find_kept(const struct address *address) {
    for (long fd = KEPT_FD_FIRST; fd < KEPT_FD_END; fd++) {
        struct stat status = {0};
        if (SYSCALL(fstat, fd, &status) == 0 && is_board(address, &status)) return fd;
    }
    return -ENOENT;
}

struct channel_board *board_file_map(const char *text) {
    struct address address = parse(text);
    long opened = open_anew(&address);
    long fd = opened >= 0 ? opened : find_kept(&address);
    struct channel_board *board = fd >= 0 ? memory_map_file(fd, sizeof *board) : NULL;
    if (opened >= 0) SYSCALL(close, opened);
    return board;
}

void board_file_keep_open(const char *text) {
    struct address address = parse(text);
    long fd = find_kept(&address) < 0 ? open_anew(&address) : -1;
    if (fd < 0) return;
    long kept = SYSCALL(fcntl, fd, F_DUPFD, KEPT_FD_FIRST);
    if (kept >= KEPT_FD_END) SYSCALL(close, kept);
    SYSCALL(close, fd);
}
