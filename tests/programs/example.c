// What scripts/run shows when it is given no command: a ring that is dropped, and a string that an early
// return forgets. The default settings stay reachable, and so are no leak.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct setting {
    struct setting *next;
    char *name;
};

static struct setting *defaults;

static struct setting *setting_new(const char *name) {
    struct setting *setting = malloc(sizeof *setting);
    if (!setting) abort();
    setting->name = strdup(name);
    setting->next = setting;
    return setting;
}

static void show_settings(void) {
    struct setting *first = setting_new("colour");
    first->next = setting_new("width");
    first->next->next = first;
    printf("settings: %s, %s, %s\n", defaults->name, first->name, first->next->name);
}

static int parse_port(const char *address) {
    char *copy = strdup(address);
    char *colon = copy ? strrchr(copy, ':') : NULL;
    if (!colon) return 80;
    int port = atoi(colon + 1);
    free(copy);
    return port;
}

int main(void) {
    defaults = setting_new("language");
    show_settings();
    printf("ports: %d, %d\n", parse_port("localhost:8080"), parse_port("localhost"));
    return 0;
}
