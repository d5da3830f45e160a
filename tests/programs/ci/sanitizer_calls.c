// A program written for LeakSanitizer. Its argument names what it does.
#include "case.h"

#include <sanitizer/lsan_interface.h>

static const char *mode = "";

static int is(const char *word) {
    return strcmp(mode, word) == 0;
}

int __lsan_is_turned_off(void) {
    return is("turned-off");
}

#ifndef RULES
#define RULES "# Ours.\nleak:^excused$\n"
#endif
const char *__lsan_default_suppressions(void) {
    return RULES;
}

static NOINLINE void excused(void) {
    ESCAPE(make(30));
}

static NOINLINE void *holding(size_t size) {
    void **holder = malloc(16);
    *holder = make(size);
    return holder;
}

static NOINLINE void ignore(void) {
    __lsan_ignore_object((char *)holding(31) + 4);
}

static NOINLINE void disable(void) {
    __lsan_disable();
    __lsan_disable();
    __lsan_enable();
    ESCAPE(holding(32));
    __lsan_enable();
}

static void *lose_in_thread(void *unused) {
    lose(33);
    return unused;
}

static NOINLINE void disable_this_thread(void) {
    __lsan_disable();
    join(start(lose_in_thread, NULL));
    __lsan_enable();
}

static NOINLINE void root_region(void) {
    void **region = map_pages(4096, MAP_PRIVATE);
    __lsan_register_root_region(region, 4096);
    *region = make(34);
    if (is("unregister")) {
        __lsan_unregister_root_region(region, 4096);
        munmap(region, 4096);
    }
}

static NOINLINE void recoverable(void) {
    int before = __lsan_do_recoverable_leak_check();
    excused();
    scrub();
    int suppressed = __lsan_do_recoverable_leak_check();
    lose(35);
    scrub();
    printf("%d %d %d\n", before, suppressed, __lsan_do_recoverable_leak_check() != 0);
}

int main(int count, char **arguments) {
    if (count > 1) mode = arguments[1];
    if (is("excused")) excused();
    if (is("ignore")) ignore();
    if (is("disable")) disable();
    if (is("disable-this-thread")) disable_this_thread();
    if (is("register") || is("unregister")) root_region();
    if (is("recoverable")) recoverable();
    if (is("check-early")) __lsan_do_leak_check();
    lose(7);
    scrub();
    if (is("check")) __lsan_do_leak_check();
    return 0;
}
