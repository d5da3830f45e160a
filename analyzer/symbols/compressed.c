#include "symbols/compressed.h"

#include <lzma.h>
#include <zstd.h>

// DWARF may unpack to the greater of the limit and this many times its file's size.
enum { LIMIT_MIB = 256, LIMIT = LIMIT_MIB << 20, RATIO_MAX = 100 };
enum { COMPRESSED_BY_ZSTD = 2 }; // ELFCOMPRESS_ZSTD, which <elf.h> lacks before glibc 2.37

static bool is_compressed(Elf_Scn *section) {
    GElf_Shdr header;
    return gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED;
}

bool compressed_check_size(const struct elf_file *file, char **fault) {
    uint64_t left = MAX(LIMIT, (uint64_t)file->status.st_size * RATIO_MAX);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Chdr packing;
        if (!is_compressed(section) || !gelf_getchdr(section, &packing)) continue;
        if (packing.ch_size > left) {
            *fault = g_strdup_printf("sections that unpack to over %d MiB and over %d times the file's size",
                                     LIMIT_MIB, RATIO_MAX);
            return false;
        }
        left -= packing.ch_size;
    }
    return true;
}

// libelf knows zstd only from 0.189 on, and only if it was built with it. So this does what elf_compress()
// would: it gives the section the unpacked bytes.
static bool unpack_zstd(struct elf_file *file, Elf_Scn *section, const GElf_Chdr *packing) {
    Elf_Data *converted = elf_getdata(section, NULL);
    Elf_Data *raw = elf_rawdata(section, NULL);
    size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    GElf_Shdr header;
    if (!converted || !raw || raw->d_size < skip || !gelf_getshdr(section, &header)) return false;
    void *bytes = g_try_malloc(MAX(packing->ch_size, 1));
    if (!bytes) return false;
    g_ptr_array_add(file->buffers, bytes);
    size_t size = ZSTD_decompress(bytes, packing->ch_size, (char *)raw->d_buf + skip, raw->d_size - skip);
    if (size != packing->ch_size) return false;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_size = size;
    // Some releases of libdw read the one, and some the other.
    *converted = *raw = (Elf_Data){bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
    return gelf_update_shdr(section, &header);
}

// libdw would pass over a section that it cannot unpack without a word.
static bool unpack_section(struct elf_file *file, const char *name, char **fault) {
    Elf_Scn *section = elf_file_named_section(file, name);
    if (!section) return true;
    GElf_Chdr packing = {0};
    bool readable =
        is_compressed(section) ? gelf_getchdr(section, &packing) != NULL : elf_rawdata(section, NULL) != NULL;
    if (readable && is_compressed(section))
        readable = packing.ch_type == COMPRESSED_BY_ZSTD ? unpack_zstd(file, section, &packing)
                                                         : elf_compress(section, 0, 0) >= 0;
    if (!readable) *fault = g_strdup_printf("an unreadable %s section", name);
    return readable;
}

bool compressed_unpack_dwarf(struct elf_file *file, char **fault) {
    static const char *const needed[] = {
        ".debug_info", ".debug_types",       ".debug_abbrev", ".debug_line",   ".debug_line_str",
        ".debug_str",  ".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists"};
    if (!compressed_check_size(file, fault)) return false;
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!unpack_section(file, needed[i], fault)) return false;
    return true;
}

// NULL on failure. Only the pages that get written cost anything, so the buffer starts at the limit.
static void *unpack_xz(const Elf_Data *packed, size_t *size, bool *too_large) {
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed || lzma_stream_decoder(&stream, LIMIT, 0) != LZMA_OK) return NULL;
    uint8_t *bytes = g_try_malloc(LIMIT);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    stream.next_out = bytes;
    stream.avail_out = LIMIT;
    lzma_ret status = bytes ? lzma_code(&stream, LZMA_FINISH) : LZMA_MEM_ERROR;
    *size = stream.total_out;
    *too_large = status == LZMA_MEMLIMIT_ERROR || stream.avail_out == 0;
    lzma_end(&stream);
    if (status == LZMA_STREAM_END) return g_realloc(bytes, *size);
    g_free(bytes);
    return NULL;
}

struct elf_file *compressed_mini_debug_info(const struct elf_file *binary, char **fault) {
    Elf_Scn *section = elf_file_named_section(binary, ".gnu_debugdata");
    if (!section) return NULL;
    size_t size = 0;
    bool too_large = false;
    void *bytes = unpack_xz(elf_rawdata(section, NULL), &size, &too_large);
    struct elf_file *file = bytes ? elf_file_from_memory(bytes, size, binary->path) : NULL;
    if (elf_file_section(file, SHT_SYMTAB)) return file;
    elf_file_close(file);
    *fault = too_large
                 ? g_strdup_printf("a .gnu_debugdata section that takes over %d MiB to unpack", LIMIT_MIB)
                 : g_strdup("an unreadable .gnu_debugdata section");
    return NULL;
}
