#include "symbols/process_root.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { LINKS_MAX = 40, DEPTH_MAX = 128 };

struct process_root {
    pid_t task;
    int folder;
    bool is_foreign;
    GPtrArray *mapped_files; // made on first need
};

static bool shares_with_us(pid_t task, const char *name) {
    g_autofree char *their_path = g_strdup_printf("/proc/%d/%s", task, name);
    g_autofree char *our_path = g_strconcat("/proc/self/", name, NULL);
    struct stat theirs, ours;
    return stat(their_path, &theirs) == 0 && stat(our_path, &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
}

struct process_root *process_root_open(pid_t task) {
    g_autofree char *path = g_strdup_printf("/proc/%d/root", task);
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return NULL;
    struct process_root *root = g_rc_box_new(struct process_root);
    *root =
        (struct process_root){.task = task, .folder = folder, .is_foreign = !shares_with_us(task, "root")};
    return root;
}

struct process_root *process_root_ref(struct process_root *root) {
    return g_rc_box_acquire(root);
}

static void clear(void *data) {
    struct process_root *root = data;
    close(root->folder);
    if (root->mapped_files) g_ptr_array_unref(root->mapped_files);
}

void process_root_unref(struct process_root *root) {
    if (root) g_rc_box_release_full(root, clear);
}

bool process_root_is_foreign(const struct process_root *root) {
    return root->is_foreign;
}

// The kernel would follow an absolute link from our root, and ".." out of theirs. openat2 can forbid both,
// but old kernels and container policies lack it. So each name is looked up by itself, and ".." goes back
// the way that we came.
struct walk {
    int places[DEPTH_MAX]; // the first is the root
    size_t depth;
    GString *rest;
    int links;
};

static void climb_to(struct walk *walk, size_t depth) {
    while (walk->depth > depth) close(walk->places[walk->depth--]);
}

static bool follow_link(struct walk *walk) {
    char target[PATH_MAX];
    ssize_t length = readlinkat(walk->places[walk->depth], "", target, sizeof target);
    if (length <= 0 || ++walk->links > LINKS_MAX) return false;
    climb_to(walk, *target == '/' ? 0 : walk->depth - 1);
    g_string_prepend_len(g_string_prepend_c(walk->rest, '/'), target, length);
    return true;
}

// What a file in /proc holds depends on who reads it, and reading some of them waits.
static bool is_in_proc(int place) {
    struct statfs system;
    return fstatfs(place, &system) != 0 || system.f_type == PROC_SUPER_MAGIC;
}

static bool take_step(struct walk *walk) {
    size_t length = strcspn(walk->rest->str, "/");
    g_autofree char *name = g_strndup(walk->rest->str, length);
    g_string_erase(walk->rest, 0, (gssize)MIN(length + 1, walk->rest->len));
    bool goes_up = strcmp(name, "..") == 0;
    if (goes_up && walk->depth) climb_to(walk, walk->depth - 1);
    if (goes_up || !*name || strcmp(name, ".") == 0) return true;
    if (walk->depth + 1 == DEPTH_MAX) return false;
    int place = openat(walk->places[walk->depth], name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (place < 0) return false;
    walk->places[++walk->depth] = place;
    struct stat status;
    return fstat(place, &status) == 0 && !is_in_proc(place) &&
           (!S_ISLNK(status.st_mode) || follow_link(walk));
}

int process_root_find(const struct process_root *root, const char *path) {
    struct walk walk = {.places = {root->folder}, .rest = g_string_new(path)};
    bool found = true;
    while (found && walk.rest->len) found = take_step(&walk);
    int place = found && walk.depth ? walk.places[walk.depth--] : -1;
    climb_to(&walk, 0);
    g_string_free(walk.rest, true);
    return place;
}

char *process_root_path_through(int place) {
    return g_strdup_printf("/proc/self/fd/%d", place);
}

// Each line is "START-END rwxp OFFSET DEVICE INODE PATH". The links' names have no leading zeros.
const GPtrArray *process_root_mapped_files(struct process_root *root) {
    if (root->mapped_files) return root->mapped_files;
    root->mapped_files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(root->mapped_files, g_strdup_printf("/proc/%d/exe", root->task));
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", root->task);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        uint64_t start = g_ascii_strtoull(line, &line, 16);
        uint64_t end = g_ascii_strtoull(line + 1, &line, 16);
        if (strchr(line, '/') && line[3] == 'x')
            g_ptr_array_add(root->mapped_files, g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                                                                root->task, start, end));
    }
    return root->mapped_files;
}
