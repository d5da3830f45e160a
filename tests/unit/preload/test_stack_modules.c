// The plugins here are copies of libgcc_s, which has a function that calls back.
#include "libc/module_list.h"
#include "stack_oracle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <unwind.h>

static char folder[PATH_MAX];
static const char *const plugins[] = {"./first.so", "./second.so"};
static stack_id last_id;
static struct stack_cache *loader_cache;

// As in the library, so that the loader's calls are seen.
void *__libc_calloc(size_t count,
                    size_t size); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EXPORT void *calloc(size_t count,
                    size_t size) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    struct stack_origin origin = STACK_ORIGIN();
    if (loader_cache) stack_capture(loader_cache, LEAKS_BY_CALLOC, origin.pc, origin.sp, origin.bp);
    return __libc_calloc(count, size);
}

static int make_plugins(void **state) {
    (void)state;
    char name[] = "/tmp/leaksweep-test-XXXXXX";
    Dl_info library;
    if (!mkdtemp(name) || !realpath(name, folder) || chdir(folder) != 0 ||
        !dladdr(dlsym(RTLD_DEFAULT, "_Unwind_Backtrace"), &library))
        return -1;
    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        int from = open(library.dli_fname, O_RDONLY), to = creat(plugins[i], 0700);
        if (sendfile(to, from, NULL, INT_MAX) <= 0) return -1;
        close(from);
        close(to);
    }
    oracle_adopt(true);
    return 0;
}

static int remove_plugins(void **state) {
    (void)state;
    return chdir(folder) || unlink(plugins[0]) || unlink(plugins[1]) || rmdir(folder);
}

static _Unwind_Reason_Code capture_once(struct _Unwind_Context *context, void *argument) {
    (void)context, (void)argument;
    last_id = oracle_capture(LEAKS_BY_MALLOC);
    return _URC_END_OF_STACK;
}

// The working directory has changed by the time that the plugin is first on a stack.
static NOINLINE stack_id capture_through(const char *plugin) {
    assert_int_equal(chdir(folder), 0);
    void *handle = dlopen(plugin, RTLD_NOW);
    assert_non_null(handle);
    assert_int_equal(chdir("/"), 0);
    __typeof__(_Unwind_Backtrace) *call_back = (__typeof__(call_back))dlsym(handle, "_Unwind_Backtrace");
    for (volatile unsigned i = 0; i < ORACLE_WARM; i++) call_back(capture_once, NULL);
    dlclose(handle);
    return last_id;
}

static void assert_called_from(stack_id id, const char *plugin) {
    struct stack_description description;
    stack_describe(id, &description);
    const struct stack_module *module = stack_module_get(description.frames[1] >> LEAKS_MODULE_SHIFT);
    char path[PATH_MAX + 16];
    (void)snprintf(path, sizeof path, "%s%s", folder, plugin + 1);
    assert_string_equal(module->path, path);
    leaks_address original;
    assert_true(stack_module_locate((uintptr_t)_Unwind_Backtrace, &original));
    assert_memory_equal(&module->identity, &stack_module_get(original >> LEAKS_MODULE_SHIFT)->identity,
                        sizeof module->identity);
}

static void load_in_turn(bool tell) {
    stack_id ids[COUNT_OF(plugins)] = {0};
    size_t modules = 0;
    for (volatile size_t round = 0; round < 10; round++) {
        size_t i = round % COUNT_OF(plugins);
        stack_id id = capture_through(plugins[i]);
        if (tell) stacks_forget_unloaded();
        assert_called_from(id, plugins[i]);
        if (round < COUNT_OF(plugins)) {
            ids[i] = id;
            modules = stack_module_count();
        }
        assert_int_equal(id, ids[i]);
        assert_int_equal(stack_module_count(), modules);
    }
}

static void frames_outlive_dlclose_and_a_reloaded_module_keeps_its_stacks(void **state) {
    (void)state;
    load_in_turn(true);
}

static void unloading_is_noticed_when_the_loader_next_allocates(void **state) {
    (void)state;
    loader_cache = stack_cache_create();
    load_in_turn(false);
    loader_cache = NULL;
}

static void an_address_is_located_only_in_a_module(void **state) {
    (void)state;
    leaks_address located;
    assert_false(stack_module_locate((uintptr_t)&located, &located));
    assert_true(stack_module_locate((uintptr_t)&last_id, &located));
    char program[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", program));
    assert_string_equal(stack_module_get(located >> LEAKS_MODULE_SHIFT)->path, program);
}

// As it is done before glibc 2.35.
static void a_search_of_the_list_finds_what_the_loader_does(void **state) {
    (void)state;
    void *plugin = dlopen(plugins[0], RTLD_NOW);
    const void *addresses[] = {folder, stdout, dlsym(plugin, "_Unwind_Backtrace"), (void *)_r_debug.r_brk,
                               (void *)getauxval(AT_SYSINFO_EHDR)};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        Dl_info unused;
        void *map = NULL;
        if (!addresses[i]) continue; // a kernel need not have a vdso
        assert_true(dladdr1(addresses[i], &unused, &map, RTLD_DL_LINKMAP));
        assert_ptr_equal(module_list_search((uintptr_t)addresses[i]), map);
    }
    dlclose(plugin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_of_the_list_finds_what_the_loader_does),
        cmocka_unit_test(frames_outlive_dlclose_and_a_reloaded_module_keeps_its_stacks),
        cmocka_unit_test(unloading_is_noticed_when_the_loader_next_allocates),
        cmocka_unit_test(an_address_is_located_only_in_a_module),
    };
    return cmocka_run_group_tests(tests, make_plugins, remove_plugins);
}
