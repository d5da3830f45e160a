#include "stacks/depot.h"

#include "os/syscall.h"
#include "stacks/guard.h"
#include "stacks/locations.h"
#include "stacks/store.h"

#include <string.h>

enum {
    FIRST_SLOT_BITS = 8,
    FIRST_ID = STACK_PENDING + 1,
    ID_LIMIT = 1 << STACK_ID_BITS,
    BYTES_PER_STACK = sizeof(struct stack_record) + sizeof(uint64_t) + 2 * sizeof(stack_id),
    // Between two prunings the depot may grow by this much, and by as much as it kept, and by a byte or two
    // for each block. So pruning costs a constant for each new stack.
    GROWTH_BYTES = 1 << 19,
    GROWTH_BYTES_PER_BLOCK = 2,
    FEW_DIVISOR = 8,
};

static _Alignas(DEPOT_GROUP) uint8_t no_tags[DEPOT_GROUP];
static const struct stack_index no_index = {.tags = no_tags};
// Readers may hold on to any of these. Each has twice the slots of the one before.
static struct stack_index indices[STACK_ID_BITS + 2 - FIRST_SLOT_BITS];
static const struct stack_index *current = &no_index;
const struct stack_index *_Atomic depot_index = &no_index;
_Atomic bool depot_wants_pruning;

static VECTOR(struct stack_record) records; // by id; the link of a free one is the next free id
static stack_id first_free;
static size_t stack_count;
static size_t pruning_bytes = GROWTH_BYTES, pruning_count = ID_LIMIT / 2;

// While a pruning is under way: a byte for each id that there was at its start. It does not move meanwhile.
static VECTOR(_Atomic bool) kept;
// In a forked child the thread that was pruning is gone, and another must start again.
static long pruning_pid;

static size_t slot_count(const struct stack_index *index) {
    return index->ids ? (size_t)index->mask + DEPOT_GROUP : 0;
}

static size_t id_count(size_t slots) {
    return MIN(slots - slots / 4, (size_t)ID_LIMIT);
}

static size_t slot_bytes(size_t slots) {
    return slots * (sizeof(uint8_t) + sizeof(stack_id));
}

static size_t index_bytes(size_t slots) {
    return slot_bytes(slots) + id_count(slots) * sizeof(uint64_t);
}

static void insert(const struct stack_index *index, stack_id id, uint64_t hash) {
    atomic_store_explicit(&index->hashes[id], hash, memory_order_relaxed);
    size_t group = depot_first_group(index, hash);
    while (index->tags[group + DEPOT_GROUP - 1]) group = (group + DEPOT_GROUP) & index->mask;
    size_t slot = group + (unsigned)__builtin_ctz(depot_match(index, group, 0));
    atomic_store_explicit(&index->ids[slot], id, memory_order_release);
    __atomic_store_n(&index->tags[slot], depot_tag(hash), __ATOMIC_RELEASE);
}

static uint64_t hash_of(stack_id id) {
    return atomic_load_explicit(&current->hashes[id], memory_order_relaxed);
}

static void insert_all(const struct stack_index *index) {
    enum { AHEAD = 16 };
    for (stack_id id = FIRST_ID; id < records.count; id++) {
        if (id + AHEAD < records.count) depot_prefetch(index, hash_of(id + AHEAD));
        if (hash_of(id)) insert(index, id, hash_of(id));
    }
}

static bool grow_index(void) {
    const struct stack_index *old = current;
    size_t step = old == &no_index ? 0 : (size_t)(old - indices) + 1;
    if (step == COUNT_OF(indices)) return false;
    size_t bits = FIRST_SLOT_BITS + step, slots = (size_t)1 << bits;
    uint8_t *memory = store_take(index_bytes(slots));
    if (!memory) return false;
    indices[step] = (struct stack_index){(unsigned)(64 - bits), (uint32_t)(slots - DEPOT_GROUP), memory,
                                         (_Atomic stack_id *)(memory + slots),
                                         (_Atomic uint64_t *)(memory + slot_bytes(slots))};
    store_populate(memory, slot_bytes(slots));
    insert_all(&indices[step]);
    current = &indices[step];
    if (!kept.count) depot_index = current;
    store_retire(old->tags, index_bytes(slot_count(old)));
    return true;
}

static stack_id take_id(void) {
    stack_id id = first_free;
    if (id) {
        first_free = records.items[id].link;
        return id;
    }
    if (!STORE_RESERVE(&records, records.count + FIRST_ID + 1)) return 0;
    if (!records.count) records.count = FIRST_ID;
    if (records.count >= id_count(slot_count(current)) && !grow_index()) return 0;
    return (stack_id)records.count++;
}

static size_t depot_bytes(void) {
    return stack_count * BYTES_PER_STACK + frames_bytes();
}

stack_id depot_add(uint64_t hash, struct stack_record record) {
    stack_id id = hash ? take_id() : 0;
    stack_count++;
    if (depot_bytes() >= pruning_bytes || stack_count >= pruning_count)
        atomic_store_explicit(&depot_wants_pruning, true, memory_order_relaxed);
    if (!id) return STACK_UNKNOWN;
    records.items[id] = record;
    insert(current, id, hash);
    stack_keep(id);
    return id;
}

stack_id depot_claim(uint64_t hash) {
    stack_id id = depot_find(current, hash);
    stack_keep(id);
    return id;
}

void stack_keep(stack_id id) {
    if (id < kept.count) atomic_store_explicit(&kept.items[id], true, memory_order_relaxed);
}

bool depot_begin_pruning(void) {
    depot_wants_pruning = false;
    long pid = SYSCALL(getpid);
    if ((kept.count && pid == pruning_pid) || !records.count || !STORE_RESERVE(&kept, records.count))
        return false;
    pruning_pid = pid;
    pruning_bytes *= 2;
    pruning_count *= 2;
    kept.count = records.count;
    memset((void *)kept.items, 0, kept.count);
    depot_index = &no_index;
    return true;
}

static bool is_kept(stack_id id) {
    return hash_of(id) && (id >= kept.count || kept.items[id]);
}

// Dropping takes as long for few stacks as for many.
static bool is_worth_dropping(void) {
    size_t kept_count = 0;
    for (stack_id id = FIRST_ID; id < records.count; id++) kept_count += is_kept(id);
    return kept_count < stack_count - stack_count / FEW_DIVISOR || stack_count > ID_LIMIT - ID_LIMIT / 4;
}

static void drop_unkept(void) {
    first_free = 0;
    stack_count = 0;
    for (stack_id id = (stack_id)records.count; id-- > FIRST_ID;) {
        if (is_kept(id)) {
            frames_keep(records.items[id].link);
            stack_count++;
        } else {
            atomic_store_explicit(&current->hashes[id], 0, memory_order_relaxed);
            records.items[id] = (struct stack_record){.link = first_free};
            first_free = id;
        }
    }
    frames_compact();
    for (stack_id id = FIRST_ID; id < records.count; id++)
        if (hash_of(id)) records.items[id].link = frames_moved(records.items[id].link);
    frames_end_pruning();
    memset(current->tags, 0, slot_count(current));
    insert_all(current);
}

void depot_end_pruning(size_t effort) {
    if (is_worth_dropping() && frames_begin_pruning()) drop_unkept();
    kept.count = 0;
    depot_index = current;
    // A depot that was once large takes long to go through, however little it holds now.
    size_t growth = GROWTH_BYTES + depot_bytes() + effort * GROWTH_BYTES_PER_BLOCK;
    pruning_bytes = MAX(depot_bytes() + growth, records.count * BYTES_PER_STACK);
    pruning_count =
        stack_count + MAX((ID_LIMIT - MIN(stack_count, (size_t)ID_LIMIT)) / 2, (size_t)ID_LIMIT / 16);
}

stack_id stack_id_limit(void) {
    return (stack_id)MAX(records.count, (size_t)FIRST_ID);
}

void stack_describe(stack_id id, struct stack_description *description) {
    bool entered = guard_begin_reading();
    struct stack_record record = id < records.count ? records.items[id] : (struct stack_record){0};
    description->allocator = record.allocator;
    description->truncated = record.truncated;
    description->frame_count = record.frame_count;
    for (unsigned i = 0; i < record.frame_count; i++)
        description->frames[i] = locations_address(frames_next(&record.link));
    guard_end_reading(entered);
}
