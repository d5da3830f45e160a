// wide SHAPE SIZE [PLUGIN]: one unusual way to use the heap, whose work grows in step with SIZE.
// With -DPLUGIN this is the library that the shape `dlopen` loads.
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#ifdef PLUGIN
void plugin_work(void) {
    for (unsigned path = 0; path < 16; path++) free(allocate_along(path, 4, 64));
}
#else

enum { MIB = 1 << 20, PATH_DEPTH = 24 };
static const char *plugin_path;
static pthread_barrier_t all_started;
static void *volatile kept;

static void require(int condition) {
    if (!condition) abort();
}

// One buffer grows a line at a time, beside short strings that grow a byte at a time.
static void grow_by_realloc(size_t mib) {
    char *buffer = NULL, *string = NULL;
    for (size_t size = 128, step = 0; size <= mib * MIB; size += 128, step++) {
        require((buffer = realloc(buffer, size)) && (string = realloc(string, step % 500 + 1)));
        buffer[size - 1] = string[step % 500] = 1;
    }
    free(buffer);
    free(string);
}

static void use_large_blocks(size_t count) {
    void *held[8] = {0};
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        size_t size = random_size(&random, 16, 23);
        free(held[i % 8]);
        ESCAPE(held[i % 8] = memset(malloc(size), 1, size));
    }
    for (int i = 0; i < 8; i++) free(held[i]);
}

static void use_sparse_calloc(size_t count) {
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++) {
        size_t size = random_size(&random, 25, 30);
        char *table = calloc(1, size);
        require(table != NULL);
        for (size_t at = 0; at < size; at += size / 16) table[at] = 1;
        ESCAPE(table);
        free(table);
    }
}

static void *work_in_thread(void *seed) {
    void *held[64] = {0};
    uint64_t random = (uintptr_t)seed;
    for (int i = 0; i < 2000; i++) {
        free(held[i % 64]);
        ESCAPE(held[i % 64] = memset(malloc(random_size(&random, 4, 11)), 1, 16));
    }
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < 64; i++) free(held[i]);
    return NULL;
}

static void run_threads(size_t count) {
    pthread_t *threads = malloc(count * sizeof *threads);
    pthread_barrier_init(&all_started, NULL, (unsigned)count);
    for (size_t i = 0; i < count; i++) require(!pthread_create(&threads[i], NULL, work_in_thread, (void *)i));
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
    free(threads);
}

static void keep(void **block) {
    *block = kept;
    kept = block;
}

static void free_from_distinct_stacks(size_t count) {
    for (size_t path = 0; path < count; path++) free(allocate_along(path, PATH_DEPTH, 32));
}

static void keep_from_distinct_stacks(size_t count) {
    for (size_t path = 0; path < count; path++) keep(allocate_along(path, PATH_DEPTH, 32));
}

static void fill_heap(size_t mib) {
    uint64_t random = 1;
    for (size_t done = 0, size; done < mib * MIB; done += size) {
        size = random_size(&random, 4, 13);
        keep(memset(malloc(size), 0xee, size));
    }
}

static void fork_often(size_t count) {
    fill_heap(16);
    for (size_t i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            free_from_distinct_stacks(16);
            _exit(0);
        }
        require(waitpid(child, NULL, 0) == child);
    }
}

static void load_and_unload(size_t count) {
    for (size_t i = 0; i < count; i++) {
        void *plugin = dlopen(plugin_path, RTLD_NOW);
        require(plugin != NULL);
        ((void (*)(void))dlsym(plugin, "plugin_work"))();
        dlclose(plugin);
    }
}

static const struct {
    const char *name;
    void (*run)(size_t size);
} shapes[] = {
    {"realloc", grow_by_realloc},
    {"large", use_large_blocks},
    {"calloc", use_sparse_calloc},
    {"threads", run_threads},
    {"stacks-freed", free_from_distinct_stacks},
    {"stacks-kept", keep_from_distinct_stacks},
    {"fork", fork_often},
    {"dlopen", load_and_unload},
    {"heap", fill_heap},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc >= 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) != 0) continue;
        plugin_path = argv[3];
        shapes[i].run(strtoul(argv[2], NULL, 0));
        return 0;
    }
    return 2;
}
#endif
