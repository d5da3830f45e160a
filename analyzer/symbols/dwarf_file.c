#include "symbols/dwarf_file.h"

#include "symbols/compressed.h"
#include "symbols/split_dwarf.h"

#include <elfutils/libdwelf.h>
#include <string.h>

// libdw reads as far as it can, and does not tell that units are missing or cut short.
static bool has_whole_units(Dwarf *dwarf, const struct elf_file *file) {
    const Elf_Data *data = elf_getdata(elf_file_named_section(file, ".debug_info"), NULL);
    Dwarf_Off end = 0;
    for (Dwarf_Off next = 0; dwarf_nextcu(dwarf, end, &next, NULL, NULL, NULL, NULL) == 0 && next > end;)
        end = next;
    return !data || end == data->d_size;
}

// There may be a fault even if some of it can be read.
static Dwarf *begin(struct elf_file *file, char **fault) {
    if (!compressed_unpack_dwarf(file, fault)) return NULL;
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        *fault = g_strdup_printf("unreadable DWARF (%s)", dwarf_errmsg(-1));
    else if (!has_whole_units(dwarf, file))
        *fault = g_strdup("an unreadable unit in .debug_info");
    return dwarf;
}

// libdw looks for split units from the path that the file's descriptor leads to when it begins.
static void begin_at_anchor(struct dwarf_file *self, const struct elf_file *binary) {
    g_autofree char *anchor = split_dwarf_anchor(self->dwarf, self->reopened, binary);
    if (strcmp(anchor, self->anchor) == 0 || !elf_file_redirect_descriptor(self->reopened, anchor)) return;
    Dwarf *anchored = dwarf_begin_elf(self->reopened->elf, DWARF_C_READ, NULL);
    if (!anchored) return;
    dwarf_end(self->dwarf);
    self->dwarf = anchored;
    g_free(self->anchor);
    self->anchor = g_steal_pointer(&anchor);
}

static void attach_shared(struct dwarf_file *self, const struct elf_file *file, struct finder *finder) {
    const char *link = NULL;
    const void *id = NULL;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(self->dwarf, &link, &id);
    if (size <= 0) return;
    g_autofree char *build_id = elf_build_id_text(id, (size_t)size);
    g_autofree char *fault = NULL;
    self->shared_file = finder_shared_dwarf(finder, build_id, link, file);
    if (self->shared_file) self->shared = begin(self->shared_file, &fault);
    if (self->shared) dwarf_setalt(self->dwarf, self->shared);
    // libdw would look for it by itself, and in our root.
    if (!self->shared && file->root) g_clear_pointer(&self->dwarf, dwarf_end);
    if (self->fault) return;
    if (!self->shared_file)
        self->fault = g_strdup_printf("shared DWARF in %s, but that is missing or of another build", link);
    else if (fault)
        self->fault = g_strdup_printf("shared DWARF in %s, but that has %s", self->shared_file->path, fault);
}

void dwarf_file_open(struct dwarf_file *self, struct elf_file *file, const struct elf_file *binary,
                     struct finder *finder) {
    *self = (struct dwarf_file){.anchor = file->root ? NULL : elf_file_real_path(file)};
    if (split_dwarf_is_possible(file)) self->reopened = elf_file_reopen(file);
    g_autofree char *fault = NULL;
    self->dwarf = begin(self->reopened ? self->reopened : file, &fault);
    if (fault)
        self->fault = file == binary ? g_strdup(fault)
                                     : g_strdup_printf("its DWARF in %s, but that has %s", file->path, fault);
    if (self->dwarf && self->reopened) begin_at_anchor(self, binary);
    if (self->reopened) elf_file_drop_descriptor(self->reopened);
    if (self->dwarf) attach_shared(self, file, finder);
}

void dwarf_file_close(struct dwarf_file *self) {
    dwarf_end(self->dwarf);
    dwarf_end(self->shared);
    elf_file_close(self->shared_file);
    elf_file_close(self->reopened);
    g_free(self->anchor);
    g_free(self->fault);
}
