#include "cli/program.h"

#include "symbols/elf_file.h"

#include <glib.h>
#include <stdio.h>
#include <sys/xattr.h>

enum { MOST_INTERPRETERS = 4, SCRIPT_LINE_SIZE = 256 };

static bool is_static(const struct elf_file *file) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP) return false;
    return true;
}

// The library stands aside for a sanitizer that has its own malloc.
static bool needs_sanitizer(const struct elf_file *file) {
    Elf_Scn *section = elf_file_section(file, SHT_DYNAMIC);
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header)) return false;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (name && g_regex_match_simple("^lib([at]san\\.so|clang_rt\\.[at]san)", name, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

static char *interpreter_of(const char *path) {
    FILE *script = fopen(path, "re");
    if (!script) return NULL;
    char line[SCRIPT_LINE_SIZE] = "";
    bool is_script = fgets(line, sizeof line, script) && g_str_has_prefix(line, "#!");
    fclose(script);
    if (!is_script) return NULL;
    const char *start = g_strchug(line + strlen("#!"));
    return g_strndup(start, strcspn(start, " \t\n"));
}

enum leaks_outcome program_obstacle(const char *path) {
    g_autofree char *program = strchr(path, '/') ? g_strdup(path) : g_find_program_in_path(path);
    for (int depth = 0; program && depth <= MOST_INTERPRETERS; depth++) {
        struct stat status;
        if (stat(program, &status) != 0 || !S_ISREG(status.st_mode)) break;
        struct elf_file *file = elf_file_open(program);
        bool has_no_loader = file && is_static(file);
        bool is_sanitized = file && needs_sanitizer(file);
        elf_file_close(file);
        if (is_sanitized) return LEAKS_OWN_MALLOC;
        if (has_no_loader) return LEAKS_STATIC;
        if (status.st_mode & (S_ISUID | S_ISGID) || getxattr(program, "security.capability", NULL, 0) > 0)
            return LEAKS_SETUID;
        char *interpreter = interpreter_of(program);
        g_free(program);
        program = interpreter;
    }
    return LEAKS_NOT_LOADED;
}
