#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "leaks_builder.h"

#include <stdlib.h>

enum { FUTURE_TAG = 1000 };

static GString *open_file(void) {
    GString *file = builder_new();
    builder_process(file, (struct leaks_process){.pid = 7, .outcome = LEAKS_EXITED}, "/bin/app", "-v", 2);
    return file;
}

static GString *usual_file(void) {
    GString *file = open_file();
    BUILDER_TABLE(file, LEAKS_GROUPS, struct leaks_group, {0, 0, LEAKS_NONE, 0, {1, 8}},
                  {1, LEAKS_NONE, LEAKS_NONE, 0, {2, 32}});
    BUILDER_TABLE(file, LEAKS_GROUP_EDGES, struct leaks_group_edge, {0, 1});
    builder_record(file, FUTURE_TAG, "from a later release", 5);
    return file;
}

static void assert_refused(GBytes *bytes, const char *cause) {
    struct recording *recording = recording_new();
    g_autoptr(GError) error = NULL;
    assert_false(recording_add_bytes(recording, bytes, "x.leaks", &error));
    if (!strstr(error->message, cause)) fail_msg("'%s' does not say '%s'", error->message, cause);
    assert_int_equal(recording->processes->len, 0);
    recording_free(recording);
    g_bytes_unref(bytes);
}

static void reads_a_process_and_skips_unknown_records(G_GNUC_UNUSED void **state) {
    struct recording *recording = builder_recording(usual_file());
    const struct process *process = recording_process(recording, 0);
    assert_string_equal(process->executable, "/bin/app");
    assert_string_equal(process->arguments[1], "-v");
    assert_null(process->arguments[2]);
    assert_string_equal(process->modules[0].path, "/nowhere/app");
    assert_int_equal(process->groups[1].lost.bytes, 32);
    assert_int_equal(process->reachable.bytes, 20);
    recording_free(recording);
}

static void writes_back_what_it_read(G_GNUC_UNUSED void **state) {
    g_autoptr(GBytes) original = builder_finish(usual_file());
    struct recording *recording = builder_recording(usual_file());
    char *written = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&written, &size);
    recording_write(recording, out);
    fclose(out);
    assert_int_equal(size, g_bytes_get_size(original));
    assert_memory_equal(written, g_bytes_get_data(original, NULL), size);
    free(written);
    recording_free(recording);
}

static void every_prefix_is_truncated(G_GNUC_UNUSED void **state) {
    g_autoptr(GBytes) whole = builder_finish(usual_file());
    for (size_t size = 0; size < g_bytes_get_size(whole); size++)
        assert_refused(g_bytes_new(g_bytes_get_data(whole, NULL), size), size ? "is truncated" : "is empty");
}

static void every_flipped_bit_is_noticed(G_GNUC_UNUSED void **state) {
    g_autoptr(GBytes) whole = builder_finish(usual_file());
    size_t size = g_bytes_get_size(whole);
    size_t last_reserved =
        size - sizeof(uint64_t) - sizeof(struct leaks_record) + offsetof(struct leaks_record, reserved);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        if (bit / 8 - last_reserved < sizeof(uint32_t))
            continue; // it means nothing, and follows what is summed
        uint8_t *copy = memcpy(g_malloc(size), g_bytes_get_data(whole, NULL), size);
        copy[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_refused(g_bytes_new_take(copy, size), "x.leaks is");
    }
}

static void a_newer_version_is_named(G_GNUC_UNUSED void **state) {
    GString *file = usual_file();
    file->str[offsetof(struct leaks_header, version)]++;
    assert_refused(builder_finish(file), "newer leaksweep");
}

static void a_file_without_processes_is_no_clean_verdict(G_GNUC_UNUSED void **state) {
    assert_refused(builder_finish(builder_new()), "holds no process");
}

#define REFUSED(cause, tag, type, ...)                                                                       \
    do {                                                                                                     \
        GString *file = open_file();                                                                         \
        BUILDER_TABLE(file, tag, type, __VA_ARGS__);                                                         \
        assert_refused(builder_finish(file), cause);                                                         \
    } while (0)

static void indices_out_of_range_are_refused(G_GNUC_UNUSED void **state) {
    REFUSED("group", LEAKS_GROUPS, struct leaks_group, {.site = 2, .type = LEAKS_NONE});
    REFUSED("group", LEAKS_GROUPS, struct leaks_group, {.head = 1, .type = LEAKS_NONE});
    REFUSED("group", LEAKS_GROUPS, struct leaks_group, {.type = 0});
    REFUSED("edge", LEAKS_GROUP_EDGES, struct leaks_group_edge, {0, 0});
    REFUSED("misuse", LEAKS_MISUSES, struct leaks_misuse, {LEAKS_DOUBLE_FREE, 2, 1});
    REFUSED("misuse", LEAKS_MISUSES, struct leaks_misuse, {0, 0, 1});
    REFUSED("type", LEAKS_TYPES, leaks_address, UINT64_C(1) << LEAKS_MODULE_SHIFT);
    REFUSED("block", LEAKS_NODES, struct leaks_node, {.site = 2, .type = LEAKS_NONE});
    REFUSED("add up", LEAKS_NODES, struct leaks_node, {.type = LEAKS_NONE, .edge_count = 1});
    REFUSED("root", LEAKS_ROOTS, struct leaks_root, {LEAKS_ROOT_STACK, 0, 0});
    REFUSED("name", LEAKS_THREADS, struct leaks_thread, {.name = "0123456789abcdef"});
}

static void malformed_records_are_refused(G_GNUC_UNUSED void **state) {
    REFUSED("twice", LEAKS_FRAMES, leaks_address, 0);
    REFUSED("wrong size", LEAKS_GROUPS, uint64_t, 0);
    REFUSED("statistics", LEAKS_STATS, uint64_t, 0);
    REFUSED("module", LEAKS_MODULE, struct leaks_module, {0});
    REFUSED("process", LEAKS_PROCESS, struct leaks_process, {.outcome = LEAKS_EXITED});
    REFUSED("run", LEAKS_RUN, char, 0, 0, 0, 0, 0, 0, 0, 0, 'x');
}

static void merging_keeps_the_run_that_failed(G_GNUC_UNUSED void **state) {
    struct recording *merged = recording_new();
    for (int status = 0; status < 3; status++) {
        GString *file = usual_file();
        BUILDER_TABLE(file, LEAKS_RUN, struct leaks_run, {.status = status});
        recording_merge(merged, builder_recording(file));
    }
    assert_int_equal(merged->run.status, 1);
    assert_int_equal(recording_process(merged, 2)->index, 2);
    recording_free(merged);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_process_and_skips_unknown_records),
        cmocka_unit_test(writes_back_what_it_read),
        cmocka_unit_test(every_prefix_is_truncated),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(a_newer_version_is_named),
        cmocka_unit_test(a_file_without_processes_is_no_clean_verdict),
        cmocka_unit_test(indices_out_of_range_are_refused),
        cmocka_unit_test(malformed_records_are_refused),
        cmocka_unit_test(merging_keeps_the_run_that_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
