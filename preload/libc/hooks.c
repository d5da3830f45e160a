#include "libc/hooks.h"

#include "libc/image.h"
#include "os/syscall.h"
#include "procfs/self.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

__attribute__((weak)) int __lsan_is_turned_off(void);
__attribute__((weak)) const char *__lsan_default_suppressions(void);

static bool lies_within(const Elf64_Shdr *section, size_t file_size) {
    return section->sh_offset <= file_size && section->sh_size <= file_size - section->sh_offset;
}

static void search_table(const char *file, const Elf64_Shdr *table, const Elf64_Shdr *strings, uintptr_t bias,
                         struct hooks *hooks) {
    const char *names = file + strings->sh_offset;
    if (!strings->sh_size || names[strings->sh_size - 1] || !memmem(names, strings->sh_size, "__lsan_", 7))
        return;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_name >= strings->sh_size) continue;
        if (strcmp(names + symbol->st_name, "__lsan_is_turned_off") == 0)
            hooks->is_turned_off = (int (*)(void))(bias + symbol->st_value);
        if (strcmp(names + symbol->st_name, "__lsan_default_suppressions") == 0)
            hooks->default_suppressions = (const char *(*)(void))(bias + symbol->st_value);
    }
}

static void search_file(const char *file, size_t size, struct hooks *hooks) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    struct image program;
    // If the loader was run as a command, the file is the loader's.
    if (!image_find(getauxval(AT_ENTRY), &program) ||
        program.map->l_addr + header->e_entry != getauxval(AT_ENTRY))
        return;
    if (header->e_shoff > size || header->e_shnum * sizeof(Elf64_Shdr) > size - header->e_shoff) return;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type == SHT_SYMTAB && table->sh_link < header->e_shnum && lies_within(table, size) &&
            lies_within(&sections[table->sh_link], size))
            search_table(file, table, &sections[table->sh_link], program.map->l_addr, hooks);
    }
}

struct hooks hooks_find(void) {
    static struct hooks hooks;
    static bool searched;
    if (searched) return hooks;
    searched = true;
    hooks = (struct hooks){__lsan_is_turned_off, __lsan_default_suppressions};
    struct stat status = {0};
    long fd = self_open_executable();
    if (fd < 0) return hooks;
    SYSCALL(fstat, fd, &status);
    long file = SYSCALL(mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd);
    SYSCALL(close, fd);
    if (syscall_failed(file)) return hooks;
    search_file((const char *)file, (size_t)status.st_size, &hooks);
    SYSCALL(munmap, file, status.st_size);
    return hooks;
}
