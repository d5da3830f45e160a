// libunwind's local unwinding takes the loader's lock and probes addresses through a pipe. So it is used as
// if on another process, through the accessors here.
#include "stacks/unwinder.h"

#include "arch_context.h"
#include "libc/image.h"
#include "libc/symbols.h"
#include "os/syscall.h"
#include "stacks/guard.h"
#include "stacks/stacks.h"

#include <errno.h>
#include <libunwind.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Exported for libunwind-ptrace, but declared in no installed header.
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table, unw_proc_info_t *info,
                        int need_unwind_info, void *argument);

// An expression in a damaged table may loop.
enum { READS_PER_STEP = 1 << 22 };

struct target {
    struct stack_origin registers;
    struct readable *readable; // NULL if the registers are made up
    struct range tables;       // the segment that has those of the frame that is being left
    bool has_tables;
    int reads_left;
};

// The start of .eh_frame_hdr, in the one encoding that linkers write.
struct frame_index {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, description; // both from the start of the index
    } entries[];
};
enum { ENCODING_SIZE = 7, ENCODING_4_BYTES = 3, ENCODING_INDEX_RELATIVE = 0x3b };

// With learning, each pc comes once. A walk repeats them, and has libunwind cache them.
static unw_addr_space_t learning_space, walking_space;
static struct readable module_memory;

static const struct frame_index *find_index(const struct image *image) {
    struct range range = image_segment(image, PT_GNU_EH_FRAME);
    const struct frame_index *index = (const struct frame_index *)range.start;
    bool usable =
        range.end - range.start >= sizeof *index && range.end <= image_segment_at(image, range.start).end &&
        index->version == 1 && (index->frames_encoding & ENCODING_SIZE) == ENCODING_4_BYTES &&
        index->count_encoding == ENCODING_4_BYTES && index->entry_encoding == ENCODING_INDEX_RELATIVE &&
        index->count && (uintptr_t)&index->entries[index->count] <= range.end;
    return usable ? index : NULL;
}

// Never fails with UNW_ENOINFO, on which libunwind would guess at frame pointers and invent frames.
static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info,
                          void *argument) {
    struct target *target = argument;
    struct image image;
    const struct frame_index *index = image_find(ip, &image) ? find_index(&image) : NULL;
    if (!index) return -UNW_EINVALIDIP;
    target->tables = image_segment_at(&image, (uintptr_t)index);
    // libunwind would search through the accessors, a byte at a time. It is given just the right entry.
    size_t first = 0;
    for (size_t count = index->count; count > 1; count -= count / 2) {
        __builtin_prefetch(&index->entries[first + count / 4]);
        __builtin_prefetch(&index->entries[first + count / 2 + count / 4]);
        if (index->entries[first + count / 2].start <= (intptr_t)(ip - (uintptr_t)index)) first += count / 2;
    }
    unw_dyn_info_t table = {.start_ip = ip, .end_ip = ip + 1, .format = UNW_INFO_FORMAT_REMOTE_TABLE};
    table.u.rti = (unw_dyn_remote_table_info_t){
        .segbase = (uintptr_t)index, .table_len = 1, .table_data = (uintptr_t)&index->entries[first]};
    target->has_tables = search_unwind_table(space, ip, &table, info, need_unwind_info, target) == 0;
    return target->has_tables ? 0 : -UNW_EINVALIDIP;
}

static NOINLINE int access_elsewhere(struct target *target, uintptr_t address, unw_word_t *value) {
    if (!target->readable && address >= FAKE_SP / 2) {
        *value = address + FAKE_LOADED;
        return 0;
    }
    // Tables also point outside their segment, and a cached step reads those of any module.
    struct image image;
    if (!(target->readable && readable_allows(target->readable, target->registers.sp, address)) &&
        !(image_find(address, &image) && readable_allows(&module_memory, 0, address)))
        return -UNW_EINVAL;
    *value = *(const unw_word_t *)address;
    return 0;
}

// Called for each byte of the tables.
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument) {
    (void)space;
    struct target *target = argument;
    if (UNLIKELY(write || --target->reads_left < 0)) return -UNW_EINVAL;
    if (UNLIKELY(!range_contains(target->tables, address) || address % sizeof address))
        return access_elsewhere(target, address, value);
    *value = *(const unw_word_t *)address;
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                           void *argument) {
    (void)space;
    const struct target *target = argument;
    if (write) return -UNW_EREADONLYREG;
    switch (number) {
    // libunwind looks up the first frame's address as it is, and later ones less one.
    case RULE_REGISTER_PC: *value = target->registers.pc - 1; return 0;
    case RULE_REGISTER_SP: *value = target->registers.sp; return 0;
    case RULE_REGISTER_BP: *value = target->registers.bp; return 0;
    default: return -UNW_EBADREG;
    }
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *argument) {
    (void)space, (void)info, (void)argument;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind fixes the type
static int find_no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *argument) {
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

// ---- What libunwind gets in place of libc. The program may use it too, and is then passed through. ----

// Its start-up opens a pipe, and would go on using the numbers after the program has closed and reused them.
static int refuse_pipe(int descriptors[2], int flags) {
    if (!guard_is_on_side_stack()) return pipe2(descriptors, flags);
    errno = EMFILE;
    return -1;
}

// libunwind blocks signals around its locks, by one of these two, depending on its version. We have put them
// off already. Worse, libc would not restore the signals that it reserves, which its own threads block.
static int keep_process_mask(int how, const sigset_t *mask, sigset_t *old) {
    return guard_is_on_side_stack() ? 0 : sigprocmask(how, mask, old);
}

static int keep_thread_mask(int how, const sigset_t *mask, sigset_t *old) {
    return guard_is_on_side_stack() ? 0 : pthread_sigmask(how, mask, old);
}

// Its start-up tries this call, for which a seccomp filter may kill the program.
static int ask_if_resident(void *start, size_t size, unsigned char *resident) {
    return (int)syscall_result_to_errno(SYSCALL(mincore, start, size, resident));
}

static void *allocate(size_t size) {
    return guard_is_on_side_stack() ? memory_map(size) : malloc(size);
}

static void *allocate_zeroed(size_t count, size_t size) {
    return guard_is_on_side_stack() ? memory_map(count * size) : calloc(count, size);
}

static bool redirect_imports(void) {
    static const struct import imports[] = {
        {"pipe2", (void (*)(void))refuse_pipe},
        {"sigprocmask", (void (*)(void))keep_process_mask},
        {"pthread_sigmask", (void (*)(void))keep_thread_mask},
        {"mincore", (void (*)(void))ask_if_resident},
        {"malloc", (void (*)(void))allocate},
        {"calloc", (void (*)(void))allocate_zeroed},
    };
    static bool redirected;
    struct image image;
    // This points into libunwind, whereas the address of a function may be that of a stub in the program.
    if (!redirected && image_find((uintptr_t)unw_local_addr_space, &image)) {
        symbols_redirect_imports(&image, imports, COUNT_OF(imports));
        redirected = true;
    }
    return redirected;
}

static bool start(unw_cursor_t *cursor, unw_addr_space_t *space, struct target *target) {
    if (!*space) {
        unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                     .put_unwind_info = put_unwind_info,
                                     .get_dyn_info_list_addr = find_no_dynamic_info,
                                     .access_mem = access_memory,
                                     .access_reg = access_register};
        if (!redirect_imports() || !(*space = unw_create_addr_space(&accessors, 0))) return false;
        if (space == &walking_space) unw_set_caching_policy(*space, UNW_CACHE_GLOBAL);
    }
    target->reads_left = READS_PER_STEP;
    return unw_init_remote(cursor, *space, target) == 0;
}

static uintptr_t value_of(unw_cursor_t *cursor, unw_regnum_t number) {
    unw_word_t value;
    return unw_get_reg(cursor, number, &value) == 0 ? value : 0;
}

static struct range chained_code;

void stacks_follow_frame_pointers(struct range code) {
    chained_code = code;
}

struct rule unwinder_learn(uintptr_t pc) {
    struct target target = {.registers = {pc, FAKE_SP, FAKE_BP}};
    unw_cursor_t cursor;
    if (!start(&cursor, &learning_space, &target)) return rule_make(RULE_UNKNOWN, 0, 0);
    int result = unw_step(&cursor);
    if (!target.has_tables && range_contains(chained_code, pc)) return rule_make(RULE_CHAINED, 0, 0);
    if (result == 0 || !target.has_tables) return rule_make(RULE_LAST, 0, 0);
    if (result < 0) return rule_make(RULE_OTHER, 0, 0);
    return rule_deduce((struct stack_origin){value_of(&cursor, RULE_REGISTER_PC),
                                             value_of(&cursor, RULE_REGISTER_SP),
                                             value_of(&cursor, RULE_REGISTER_BP)});
}

// Whether the step restored the pc from a signal's context, which lay at `sp`.
static bool was_interrupted(unw_cursor_t *cursor, uintptr_t sp) {
    unw_save_loc_t place;
    return unw_get_save_loc(cursor, RULE_REGISTER_PC, &place) == 0 && place.type == UNW_SLT_MEMORY &&
           place.u.addr == context_origin_slots(sp).pc &&
           place.u.addr != value_of(cursor, RULE_REGISTER_SP) - sizeof(uintptr_t);
}

void unwinder_walk(struct stack_origin origin, struct readable *readable,
                   bool (*visit)(void *context, uintptr_t pc, uintptr_t sp), void *context) {
    struct target target = {.registers = origin, .readable = readable};
    unw_cursor_t cursor;
    if (!visit(context, origin.pc, origin.sp) || !start(&cursor, &walking_space, &target)) return;
    for (uintptr_t inner_sp = origin.sp; unw_step(&cursor) > 0;) {
        uintptr_t sp = value_of(&cursor, RULE_REGISTER_SP);
        bool interrupted = was_interrupted(&cursor, inner_sp);
        if (sp <= inner_sp && !interrupted) return;
        if (!visit(context, value_of(&cursor, RULE_REGISTER_PC) + interrupted, sp)) return;
        inner_sp = sp;
        target.reads_left = READS_PER_STEP;
    }
}

void unwinder_forget(void) {
    module_memory = (struct readable){0};
    if (walking_space) unw_flush_cache(walking_space, 0, 0);
}
