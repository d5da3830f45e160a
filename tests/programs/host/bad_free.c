// bad_free KIND SIZE: makes one bad call of free or realloc, then checks that the heap is still sound.
#include "case.h"

enum { BLOCKS = 500 };
static char global[64];

static NOINLINE void free_wrongly(void *pointer) {
    free(pointer);
    BARRIER();
}

static NOINLINE void realloc_wrongly(void *pointer) {
    free(realloc(pointer, 100));
    BARRIER();
}

static void *free_in_thread(void *block) {
    free(block);
    return NULL;
}

// A slot that was given out twice would show the other owner's number.
static void check_heap(size_t size) {
    long *blocks[BLOCKS];
    for (long i = 0; i < BLOCKS; i++) {
        CHECK((blocks[i] = malloc(size)) != NULL);
        ESCAPE(blocks[i]);
        *blocks[i] = i;
    }
    BARRIER();
    for (long i = 0; i < BLOCKS; i++) CHECK(*blocks[i] == i);
    for (long i = 0; i < BLOCKS; i++) free(blocks[i]);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    const char *kind = argv[1];
    size_t size = strtoul(argv[2], NULL, 0);
    char local[64], *live = make(size), *freed = make(size);
    if (!strcmp(kind, "twice-across-threads"))
        join(start(free_in_thread, freed));
    else
        free(freed);

    if (!strncmp(kind, "twice", 5)) free_wrongly(freed);
    if (!strcmp(kind, "realloc-freed")) realloc_wrongly(freed);
    if (!strcmp(kind, "realloc-interior")) realloc_wrongly(live + 16);
    if (!strcmp(kind, "interior")) free_wrongly(live + 16);
    if (!strcmp(kind, "unaligned")) free_wrongly(live + 1);
    if (!strcmp(kind, "stack")) free_wrongly(local + 16);
    if (!strcmp(kind, "global")) free_wrongly(global + 16);
    if (!strcmp(kind, "mapping")) free_wrongly(map_pages(4096, MAP_PRIVATE));
    if (!strcmp(kind, "wild")) free_wrongly((void *)0xdeadbeefdeadbee0);
    if (!strcmp(kind, "small-number")) free_wrongly((void *)16);

    check_heap(size);
    CHECK(intact(live, size));
    free(live);
    return finish();
}
