#include "symbols/ownership.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(text, *prefixes)) prefixes++;
    return *prefixes;
}

static bool contains_any(const char *text, const char *const *parts) {
    while (*parts && !strstr(text, *parts)) parts++;
    return *parts;
}

bool ownership_is_glibc(const struct module *module) {
    return starts_with_any(module->name, LIST("libc.so", "ld-linux", "libm.so", "libpthread.so", "libdl.so"));
}

// Not all of /usr: containers build in /usr/src, and /usr/local is the user's.
bool ownership_is_system_path(const char *path) {
    return starts_with_any(path, LIST("/usr/lib/", "/usr/lib64/", "/usr/libexec/", "/usr/bin/", "/usr/sbin/",
                                      "/usr/share/", "/lib/", "/lib64/", "/bin/", "/sbin/"));
}

void ownership_of_module(struct module *module) {
    module->is_runtime =
        ownership_is_glibc(module) ||
        starts_with_any(module->name, LIST("libstdc++.so", "libc++.so", "libc++abi.so", "libgcc_s.so"));
    module->is_system = ownership_is_system_path(module->path);
}

static bool is_library_source(const char *path) {
    return starts_with_any(path, LIST("/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/")) ||
           contains_any(path, LIST("/include/c++/", "/libstdc++-v3/", "/.cargo/registry/", "/rustlib/src/",
                                   "/usr/src/rustc-"));
}

// By the mangled name where possible, since a demangled one may begin with its return type.
static bool is_library_function(const struct frame *frame) {
    if (starts_with_any(frame->symbol, LIST("_ZSt", "_ZNSt", "_ZNKSt", "_ZNSa", "_ZNSs", "_ZN9__gnu_cxx")))
        return true;
    bool is_rust = g_str_has_prefix(frame->symbol, "_R") || strstr(frame->symbol, "17h");
    const char *path = frame->function + (frame->function[0] == '<');
    return starts_with_any(path, LIST("__rust_", "__rdl_")) ||
           (is_rust && starts_with_any(path, LIST("std::", "alloc::", "core::", "hashbrown::", "__rustc::")));
}

void ownership_of_frame(struct frame *frame) {
    const struct module *module = frame->module;
    const char *const *startup =
        LIST("__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main", "start_thread", "clone",
             "__clone", "clone3", "__clone3", "_dl_start_user");
    frame->is_startup = frame->symbol && (strcmp(frame->symbol, "_start") == 0 ||
                                          (module->is_runtime && g_strv_contains(startup, frame->symbol)));
    frame->is_own = *module->path && !module->is_system && !module->is_runtime && !frame->is_startup &&
                    !(frame->path && is_library_source(frame->path)) &&
                    !(frame->symbol && is_library_function(frame));
}
