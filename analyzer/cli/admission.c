#include "cli/admission.h"

#include "cli/sockets.h"
#include "format/channel.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BY_PATH, BY_NAME, LISTENER_COUNT };
enum { LONGEST_TEMPORARY_FOLDER = 64, BATCH = 64, MOST_STRANGERS = 256 };

struct visitor {
    int fd;
    GString *received;
};

struct admission {
    int board_fd;
    char *folder; // NULL if none could be made
    char *token, *path;
    int listeners[LISTENER_COUNT];
    GArray *visitors; // oldest first
};

static char *make_folder(void) {
    const char *places[] = {g_get_tmp_dir(), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!g_path_is_absolute(places[i]) || strlen(places[i]) > LONGEST_TEMPORARY_FOLDER) continue;
        g_autofree char *folder = g_build_filename(places[i], "leaksweep-XXXXXX", NULL);
        if (mkdtemp(folder)) return g_steal_pointer(&folder);
    }
    return NULL;
}

static void send_away(void *data) {
    struct visitor *visitor = data;
    close(visitor->fd);
    g_string_free(visitor->received, true);
}

struct admission *admission_open(int board_fd, GError **error) {
    struct admission *admission = g_new(struct admission, 1);
    *admission = (struct admission){.board_fd = board_fd,
                                    .folder = make_folder(),
                                    .token = socket_secret(CHANNEL_TOKEN_SIZE),
                                    .visitors = g_array_new(false, false, sizeof(struct visitor))};
    g_array_set_clear_func(admission->visitors, send_away);
    // Unguessable too, so that nobody who sees the folder can take the abstract name first.
    g_autofree char *name = socket_secret(CHANNEL_TOKEN_SIZE / 2);
    admission->path = g_strconcat(admission->folder ? admission->folder : "/leaksweep", "/", name, NULL);
    admission->listeners[BY_NAME] = socket_listen(admission->path, true);
    admission->listeners[BY_PATH] = admission->folder ? socket_listen(admission->path, false) : -1;
    if (admission->listeners[BY_NAME] >= 0 || admission->listeners[BY_PATH] >= 0) return admission;
    failure_from_errno(error, "cannot listen for processes");
    admission_close(admission);
    return NULL;
}

void admission_close(struct admission *admission) {
    for (int i = 0; i < LISTENER_COUNT; i++)
        if (admission->listeners[i] >= 0) close(admission->listeners[i]);
    if (admission->folder) {
        unlink(admission->path);
        rmdir(admission->folder);
    }
    g_array_unref(admission->visitors);
    g_free(admission->folder);
    g_free(admission->token);
    g_free(admission->path);
    g_free(admission);
}

const char *admission_token(const struct admission *admission) {
    return admission->token;
}

const char *admission_path(const struct admission *admission) {
    return admission->path;
}

void admission_list_descriptors(const struct admission *admission, GArray *watched) {
    for (guint i = 0; i < LISTENER_COUNT + admission->visitors->len; i++) {
        struct pollfd one = {
            .fd = i < LISTENER_COUNT
                      ? admission->listeners[i]
                      : g_array_index(admission->visitors, struct visitor, i - LISTENER_COUNT).fd,
            .events = POLLIN};
        g_array_append_val(watched, one);
    }
}

static bool has_token(const struct admission *admission, const GString *received) {
    unsigned difference = 0; // in constant time
    for (size_t i = 0; i < CHANNEL_TOKEN_SIZE; i++)
        difference |= (uint8_t)(received->str[i] ^ admission->token[i]);
    return difference == 0;
}

// True when there is no more to do for it.
static bool serve_visitor(const struct admission *admission, const struct visitor *visitor) {
    bool ended = socket_receive(visitor->fd, visitor->received, CHANNEL_TOKEN_SIZE);
    if (visitor->received->len < CHANNEL_TOKEN_SIZE) return ended;
    if (has_token(admission, visitor->received)) socket_send_descriptor(visitor->fd, admission->board_fd);
    return true;
}

void admission_serve(struct admission *admission) {
    GArray *visitors = admission->visitors;
    for (int i = 0; i < LISTENER_COUNT; i++) {
        for (int count = 0, fd;
             count < BATCH && (fd = accept4(admission->listeners[i], NULL, NULL, SOCK_CLOEXEC)) >= 0;
             count++) {
            struct visitor visitor = {fd, g_string_new(NULL)};
            g_array_append_val(visitors, visitor);
        }
    }
    for (guint i = visitors->len; i-- > 0;)
        if (serve_visitor(admission, &g_array_index(visitors, struct visitor, i)))
            g_array_remove_index(visitors, i);
    // Anyone can connect to an abstract name, and must not use up our descriptors by staying silent.
    if (visitors->len > MOST_STRANGERS) g_array_remove_range(visitors, 0, visitors->len - MOST_STRANGERS);
}
