// rare_stacks EVENT PLUGIN: allocates along many different paths, and loses one block in four. The size of
// each is the number of its path, whose bits say left or right, outermost first. EVENT follows some of the
// allocations at once. PLUGIN is this file, built as a library.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEVELS = 11, PATHS = 1 << LEVELS };
#define STEP static __attribute__((noinline, noipa)) void *

static const char *event;
static void *volatile block;

STEP descend(size_t path, int levels);

STEP left(size_t path, int levels) {
    return block = descend(path, levels);
}

STEP right(size_t path, int levels) {
    return block = descend(path, levels);
}

STEP descend(size_t path, int levels) {
    if (!levels) return block = path % 8 == 4 ? realloc(block, path) : malloc(path);
    return block = (path >> (levels - 1) & 1 ? right : left)(path, levels - 1);
}

static void *free_block(void *pointer) {
    free(pointer);
    return NULL;
}

void plugin_allocate(void) {
    free(descend(1, 0));
}

static void happen(void *plugin) {
    if (strcmp(event, "dlclose") == 0) dlclose(plugin);
    if (strcmp(event, "fork") == 0 && fork() == 0) _exit(0);
    if (strcmp(event, "fork") == 0) wait(NULL);
    if (strcmp(event, "thread") != 0) return;
    pthread_t thread;
    pthread_create(&thread, NULL, free_block, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    event = argv[1];
    void *plugin = NULL;
    for (size_t path = 1; path < PATHS; path++) {
        if (path % 500 == 400)
            ((void (*)(void))dlsym(plugin = dlopen(argv[2], RTLD_NOW), "plugin_allocate"))();
        // The block that is about to be resized comes from a path of its own.
        if (path % 8 == 4) descend(path + 1, LEVELS);
        descend(path, LEVELS);
        if (path % 500 == 0) happen(plugin);
        if (path % 4 != 0 && path != PATHS - 1) free(block);
        block = NULL;
    }
    return 0;
}
