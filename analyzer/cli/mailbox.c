#include "cli/mailbox.h"

#include "cli/sockets.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77
#endif

// Senders try the path first, and the abstract name when they have lost their way to it.
enum { BY_PATH, BY_NAME, LISTENER_COUNT };
enum { LONGEST_TEMPORARY_FOLDER = 64, BATCH = 64, BACKLOG_MAX = 8192, MOST_STRANGERS = 256 };

struct connection {
    int fd;
    pid_t sender;
    uint64_t incarnation;
    GString *received;
};

struct mailbox {
    message_handler *handle;
    void *context;
    char *folder; // NULL if none could be made
    char *address;
    int listeners[LISTENER_COUNT];
    GArray *connections; // in the order of their making
};

static const char *path_of(const struct mailbox *mailbox) {
    return mailbox->address + CHANNEL_TOKEN_SIZE;
}

static char *make_folder(void) {
    const char *places[] = {g_get_tmp_dir(), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!g_path_is_absolute(places[i]) || strlen(places[i]) > LONGEST_TEMPORARY_FOLDER) continue;
        g_autofree char *folder = g_build_filename(places[i], "leaksweep-XXXXXX", NULL);
        if (mkdtemp(folder)) return g_steal_pointer(&folder);
    }
    return NULL;
}

struct mailbox *mailbox_open(message_handler *handle, void *context, GError **error) {
    struct mailbox *mailbox = g_new(struct mailbox, 1);
    *mailbox = (struct mailbox){.handle = handle,
                                .context = context,
                                .folder = make_folder(),
                                .connections = g_array_new(false, false, sizeof(struct connection))};
    g_autofree char *token = socket_secret(CHANNEL_TOKEN_SIZE);
    // Unguessable too, so that nobody who sees the folder can take the abstract name first.
    g_autofree char *name = socket_secret(CHANNEL_TOKEN_SIZE / 2);
    mailbox->address = g_strconcat(token, mailbox->folder ? mailbox->folder : "/leaksweep", "/", name, NULL);
    mailbox->listeners[BY_NAME] = socket_listen(path_of(mailbox), true);
    mailbox->listeners[BY_PATH] = mailbox->folder ? socket_listen(path_of(mailbox), false) : -1;
    if (mailbox->listeners[BY_NAME] >= 0 || mailbox->listeners[BY_PATH] >= 0) return mailbox;
    failure_from_errno(error, "cannot listen for results");
    mailbox_close(mailbox);
    return NULL;
}

void mailbox_close(struct mailbox *mailbox) {
    for (int i = 0; i < LISTENER_COUNT; i++)
        if (mailbox->listeners[i] >= 0) close(mailbox->listeners[i]);
    for (guint i = 0; i < mailbox->connections->len; i++) {
        struct connection *connection = &g_array_index(mailbox->connections, struct connection, i);
        close(connection->fd);
        g_string_free(connection->received, true);
    }
    if (mailbox->folder) {
        unlink(path_of(mailbox));
        rmdir(mailbox->folder);
    }
    g_array_unref(mailbox->connections);
    g_free(mailbox->folder);
    g_free(mailbox->address);
    g_free(mailbox);
}

const char *mailbox_address(const struct mailbox *mailbox) {
    return mailbox->address;
}

// Since Linux 6.9, the inode of a pidfd is never given to another process.
static uint64_t incarnation_of_peer(int fd) {
    int pidfd = -1;
    socklen_t size = sizeof pidfd;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERPIDFD, &pidfd, &size) != 0) return 0;
    struct stat status;
    uint64_t inode = fstat(pidfd, &status) == 0 ? status.st_ino : 0;
    close(pidfd);
    return inode;
}

static void accept_some(int listener, GArray *connections, int most) {
    for (int fd = 0; most > 0 && (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; most--) {
        struct ucred peer = {0};
        socklen_t size = sizeof peer;
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
        struct connection connection = {fd, peer.pid, incarnation_of_peer(fd), g_string_new(NULL)};
        g_array_append_val(connections, connection);
    }
}

static void accept_in_order(struct mailbox *mailbox) {
    g_autoptr(GArray) later = g_array_new(false, false, sizeof(struct connection));
    accept_some(mailbox->listeners[BY_NAME], later, BATCH);
    accept_some(mailbox->listeners[BY_PATH], mailbox->connections, later->len ? BACKLOG_MAX : BATCH);
    g_array_append_vals(mailbox->connections, later->data, later->len);
}

static bool has_token(const struct mailbox *mailbox, const GString *received) {
    unsigned difference = 0; // in constant time
    for (size_t i = 0; i < CHANNEL_TOKEN_SIZE; i++)
        difference |= (uint8_t)(received->str[i] ^ mailbox->address[i]);
    return difference == 0;
}

// True when there is no more to do with it.
static bool advance(const struct mailbox *mailbox, struct connection *connection) {
    struct message message = {.sender = connection->sender, .incarnation = connection->incarnation};
    GString *received = connection->received;
    bool ended = socket_receive(connection->fd, received, sizeof message.header);
    if (received->len < sizeof message.header) return ended;
    if (!has_token(mailbox, received)) return true;
    if (!socket_receive(connection->fd, received, SIZE_MAX)) return false;

    memcpy(&message.header, received->str, sizeof message.header);
    size_t size = received->len;
    char *bytes = g_realloc(g_string_free(g_steal_pointer(&connection->received), false), size);
    message.payload = g_bytes_new_with_free_func(bytes + sizeof message.header, size - sizeof message.header,
                                                 g_free, bytes);
    mailbox->handle(&message, mailbox->context);
    g_bytes_unref(message.payload);
    return true;
}

// Every open connection is read on each round, oldest first. A sender finishes one message before it makes
// the next connection, so none can overtake an earlier one.
static void advance_all(struct mailbox *mailbox) {
    struct connection *all = (void *)mailbox->connections->data;
    size_t strangers = 0;
    for (guint i = 0; i < mailbox->connections->len; i++)
        strangers += all[i].received->len < CHANNEL_TOKEN_SIZE;
    guint kept = 0;
    for (guint i = 0; i < mailbox->connections->len; i++) {
        bool was_stranger = all[i].received->len < CHANNEL_TOKEN_SIZE;
        bool is_done = advance(mailbox, &all[i]);
        // Anyone can connect to an abstract name, and must not use up our descriptors by staying silent.
        if (!is_done && all[i].received->len < CHANNEL_TOKEN_SIZE && strangers > MOST_STRANGERS)
            is_done = true;
        if (!is_done) {
            all[kept++] = all[i];
            continue;
        }
        strangers -= was_stranger;
        close(all[i].fd);
        if (all[i].received) g_string_free(all[i].received, true);
    }
    g_array_set_size(mailbox->connections, kept);
}

bool mailbox_serve(struct mailbox *mailbox, int also, int timeout_ms) {
    struct pollfd *watched = g_new0(struct pollfd, 1 + LISTENER_COUNT + mailbox->connections->len);
    nfds_t count = 0;
    watched[count++] = (struct pollfd){.fd = also, .events = POLLIN};
    for (int i = 0; i < LISTENER_COUNT; i++)
        watched[count++] = (struct pollfd){.fd = mailbox->listeners[i], .events = POLLIN};
    for (guint i = 0; i < mailbox->connections->len; i++)
        watched[count++] = (struct pollfd){.fd = g_array_index(mailbox->connections, struct connection, i).fd,
                                           .events = POLLIN};
    int ready = poll(watched, count, timeout_ms);
    if (watched[0].revents) ready--;
    g_free(watched);
    if (ready <= 0) return false;
    accept_in_order(mailbox);
    advance_all(mailbox);
    return true;
}

void mailbox_send_handover(const char *address) {
    if (strlen(address) <= CHANNEL_TOKEN_SIZE) return;
    struct channel_message message = {.kind = CHANNEL_HANDED_OVER, .self = getpid()};
    memcpy(message.token, address, CHANNEL_TOKEN_SIZE);
    int fd = socket_connect(address + CHANNEL_TOKEN_SIZE, false);
    if (fd < 0) fd = socket_connect(address + CHANNEL_TOKEN_SIZE, true);
    if (fd < 0) return;
    send(fd, &message, sizeof message, MSG_NOSIGNAL);
    close(fd);
}
