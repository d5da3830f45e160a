#include "read/recording.h"

#include "read/process.h"

struct recording *recording_new(void) {
    struct recording *recording = g_new0(struct recording, 1);
    recording->processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
    return recording;
}

void recording_free(struct recording *recording) {
    if (!recording) return;
    g_ptr_array_unref(recording->processes);
    g_strfreev(recording->command);
    g_free(recording);
}

struct process *recording_add_unchecked(struct recording *recording, struct leaks_process header,
                                        GBytes *command) {
    struct process *process = process_new(header, command);
    if (!process) {
        g_autoptr(GBytes) unknown = g_bytes_new_static("?", sizeof "?");
        process = process_new(header, unknown);
    }
    process->index = recording->processes->len;
    g_ptr_array_add(recording->processes, process);
    return process;
}

void recording_merge(struct recording *recording, struct recording *from) {
    if (from->command && (!recording->command || (recording->run.status == 0 && from->run.status != 0))) {
        g_strfreev(recording->command);
        recording->command = g_steal_pointer(&from->command);
        recording->run = from->run;
    }
    for (guint i = 0; i < from->processes->len; i++) {
        struct process *process = g_ptr_array_index(from->processes, i);
        process->index = recording->processes->len;
        g_ptr_array_add(recording->processes, process);
    }
    g_ptr_array_set_free_func(from->processes, NULL);
    recording_free(from);
}
