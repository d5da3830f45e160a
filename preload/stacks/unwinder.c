// libunwind's local unwinding takes the loader's lock and probes addresses through a pipe. So it is used as
// if on another process, through the accessors here.
#include "stacks/unwinder.h"

#include "arch_context.h"
#include "libc/image.h"
#include "stacks/stacks.h"
#include "stacks/stand_ins.h"

#include <libunwind.h>
#include <string.h>

// Exported for libunwind-ptrace, but declared in no installed header.
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table, unw_proc_info_t *info,
                        int need_unwind_info, void *argument);

// An expression in a damaged table may loop.
enum { READS_PER_STEP = 1 << 22 };
// Where calls use a link register, libunwind ends a stack at a frame pointer of 0. It gets this instead.
enum { NOT_ZERO = 1 };

struct target {
    struct stack_origin registers;
    uintptr_t link;            // the register that a call leaves its return address in, where there is one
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

// On most other failures, libunwind would guess at frame pointers and invent frames.
static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info,
                          void *argument) {
    struct target *target = argument;
    struct image image;
    const struct frame_index *index = image_find(ip, &image) ? find_index(&image) : NULL;
    if (!index) return -UNW_ESTOPUNWIND;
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
    return target->has_tables ? 0 : -UNW_ESTOPUNWIND;
}

static NOINLINE int access_elsewhere(struct target *target, uintptr_t address, unw_word_t *value) {
    if (!target->readable && address >= FAKE_SP / 2) {
        *value = address + FAKE_LOADED;
        return 0;
    }
    // It looks for the code that ends a signal, which is left to rule_code_ends_signal().
    if (address == target->registers.pc - 1) {
        *value = 0;
        return 0;
    }
    // Tables also point outside their segment, and a cached step reads those of any module.
    struct image image;
    if (!(target->readable && readable_allows(target->readable, target->registers.sp, address)) &&
        !(image_find(address, &image) && readable_allows(&module_memory, 0, address)))
        return -UNW_EINVAL;
    *value = *(const unw_word_t *)address;
    if (RULE_MAY_RISE && !*value && !image_find(address, &image)) *value = NOT_ZERO;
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
    case RULE_REGISTER_BP: *value = target->registers.bp ? target->registers.bp : NOT_ZERO; return 0;
#ifdef RULE_REGISTER_LINK
    case RULE_REGISTER_LINK: *value = target->link; return 0;
#endif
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

static bool start(unw_cursor_t *cursor, unw_addr_space_t *space, struct target *target) {
    if (!*space) {
        unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                     .put_unwind_info = put_unwind_info,
                                     .get_dyn_info_list_addr = find_no_dynamic_info,
                                     .access_mem = access_memory,
                                     .access_reg = access_register};
        // That points into libunwind, whereas the address of a function may be that of a stub in the program.
        if (!stand_ins_install((uintptr_t)unw_local_addr_space) ||
            !(*space = unw_create_addr_space(&accessors, 0)))
            return false;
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

static bool ends_signal(uintptr_t pc) {
    return memory_is_readable(pc) && memory_is_readable(pc + sizeof pc - 1) && rule_code_ends_signal(pc);
}

static struct stack_origin registers_of(unw_cursor_t *cursor) {
    return (struct stack_origin){value_of(cursor, UNW_REG_IP), value_of(cursor, RULE_REGISTER_SP),
                                 value_of(cursor, RULE_REGISTER_BP)};
}

static struct rule learn_from_tables(uintptr_t pc) {
    struct target target = {.registers = {pc, FAKE_SP, FAKE_BP}, .link = FAKE_LINK};
    unw_cursor_t cursor;
    if (!start(&cursor, &learning_space, &target)) return rule_make(RULE_UNKNOWN, 0, 0);
    int result = unw_step(&cursor);
    if (!target.has_tables)
        return rule_make(range_contains(chained_code, pc) ? RULE_CHAINED : RULE_LAST, 0, 0);
    if (result <= 0) return rule_make(result ? RULE_OTHER : RULE_LAST, 0, 0);
    // A call has overwritten the link register. The pc of an interrupted frame is odd where there is one.
    struct stack_origin caller = registers_of(&cursor);
    return caller.pc == FAKE_LINK && pc % 2 == 0 ? rule_make(RULE_LAST, 0, 0) : rule_deduce(caller);
}

// The code that ends a signal may have no tables, and libunwind's versions differ in what they make of those.
struct rule unwinder_learn(uintptr_t pc) {
    struct rule rule = learn_from_tables(pc);
    bool is_unexplained = rule_kind(rule) == RULE_LAST || rule_kind(rule) == RULE_OTHER;
    return is_unexplained && ends_signal(pc) ? rule_make(RULE_SIGNAL, 0, 0) : rule;
}

bool unwinder_leave_signal_frame(struct stack_origin *frame, uintptr_t *link, struct readable *readable) {
    uintptr_t sp = frame->sp;
    struct stack_origin saved = context_origin_slots(sp);
    if (!readable_load(readable, sp, saved.pc, &frame->pc) || !frame->pc) return false;
    frame->pc++;
    return (!context_link_slot(sp) || readable_load(readable, sp, context_link_slot(sp), link)) &&
           readable_load(readable, sp, saved.sp, &frame->sp) &&
           readable_load(readable, sp, saved.bp, &frame->bp);
}

static bool take_step(unw_cursor_t *cursor, struct target *target, struct stack_origin *frame) {
    uintptr_t inner_sp = frame->sp;
    target->reads_left = READS_PER_STEP;
    if (unw_step(cursor) <= 0) return false;

    *frame = registers_of(cursor);
    frame->pc = return_address_plain(frame->pc);
    return frame->pc != NOT_ZERO && (frame->sp > inner_sp || (target->link && frame->sp == inner_sp));
}

// libunwind would look up a return address with its signature. Where they are signed, each step starts
// afresh.
void unwinder_walk(struct stack_origin frame, uintptr_t link, struct readable *readable,
                   unwinder_visitor *visit, void *context) {
    struct target target;
    unw_cursor_t cursor;
    for (bool is_fresh = true;; link = is_fresh ? link : 0) {
        enum rule_kind kind = visit(context, frame.pc, frame.sp);
        if (kind == RULE_UNKNOWN || kind == RULE_LAST || kind == RULE_CHAINED) return;
        if (kind == RULE_SIGNAL) {
            if (!unwinder_leave_signal_frame(&frame, &link, readable)) return;
            is_fresh = true;
            continue;
        }
        if (is_fresh || RULE_MAY_RISE) {
            target = (struct target){.registers = frame, .link = link, .readable = readable};
            if (!start(&cursor, &walking_space, &target)) return;
        }
        if (!take_step(&cursor, &target, &frame)) return;
        is_fresh = false;
    }
}

void unwinder_forget(void) {
    module_memory = (struct readable){0};
    if (walking_space) unw_flush_cache(walking_space, 0, 0);
}
