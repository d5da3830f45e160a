#include "stacks/locations.h"

#include "stacks/guard.h"
#include "stacks/modules.h"
#include "stacks/store.h"
#include "stacks/unwinder.h"

enum { FIRST_SLOTS = 128 };
static const uint64_t OFFSET_MASK = (1ULL << LEAKS_MODULE_SHIFT) - 1;

struct location {
    leaks_address address;
    uint32_t next_in_bucket;
    uint32_t next_in_module;
};

static struct rule_slot no_slots[1];
// Readers may hold on to any of these. Each has at least twice the slots of the one before.
static struct rule_table tables[LOCATION_BITS] = {{0, no_slots}};
static size_t used_slots;
const struct rule_table *_Atomic locations_rules = tables;
_Atomic uint64_t locations_epoch = 1;

static VECTOR(struct location) locations;
static VECTOR(uint32_t) buckets;          // of locations, by address; their count is a power of two
static VECTOR(uint32_t) module_locations; // the first of each; code in no module comes first

static uint32_t *bucket_of(leaks_address address) {
    return &buckets.items[(address * 0x9e3779b97f4a7c15U >> 32) & (buckets.count - 1)];
}

static void link_location(uint32_t location) {
    uint32_t *bucket = bucket_of(locations.items[location].address);
    locations.items[location].next_in_bucket = *bucket;
    *bucket = location;
}

static bool make_room_for_location(void) {
    if (!locations.count) locations.count = 1;
    if (locations.count >> LOCATION_BITS || !STORE_RESERVE(&locations, locations.count + 1)) return false;
    if (locations.count < buckets.count) return true;
    size_t more = MAX(buckets.count, (size_t)FIRST_SLOTS);
    if (!STORE_RESERVE(&buckets, buckets.count + more)) return false;
    for (size_t i = 0; i < buckets.count; i++) buckets.items[i] = 0;
    buckets.count += more;
    for (uint32_t location = 1; location < locations.count; location++) link_location(location);
    return true;
}

static uint32_t *locations_of_module(uint32_t module) {
    size_t at = (module + 1) & LEAKS_NO_MODULE;
    return STORE_RESERVE(&module_locations, at + 1) ? &module_locations.items[at] : NULL;
}

// 0 if memory is short.
static uint32_t number_location(uint32_t module, uintptr_t offset) {
    leaks_address address = (uint64_t)module << LEAKS_MODULE_SHIFT | (offset & OFFSET_MASK);
    uint32_t *first = locations_of_module(module);
    if (!first || !make_room_for_location()) return 0;
    for (uint32_t location = *bucket_of(address); location;
         location = locations.items[location].next_in_bucket)
        if (locations.items[location].address == address) return location;
    uint32_t location = (uint32_t)locations.count++;
    locations.items[location] = (struct location){.address = address, .next_in_module = *first};
    *first = location;
    link_location(location);
    return location;
}

leaks_address locations_address(uint32_t location) {
    return locations.items[location].address;
}

static void fill_slot(const struct rule_table *table, uintptr_t pc, struct rule rule) {
    struct rule_slot *slot;
    size_t at = locations_first_slot(pc);
    do slot = &table->slots[at++ & table->mask];
    while (slot->pc && slot->pc != pc);
    used_slots += !slot->pc;
    atomic_store_explicit(&slot->rule, rule.bits, memory_order_relaxed);
    atomic_store_explicit(&slot->pc, pc, memory_order_release);
}

static bool make_room_for_rule(void) {
    const struct rule_table *old = locations_rules;
    size_t count = old->mask + 1;
    if (used_slots < count / 2) return true;
    struct rule_table *table = &tables[old - tables + 1];
    if (table == tables + COUNT_OF(tables)) return false;
    size_t grown = MAX(2 * count, (size_t)FIRST_SLOTS);
    *table = (struct rule_table){grown - 1, store_take(grown * sizeof *table->slots)};
    if (!table->slots) return false;
    store_populate(table->slots, grown * sizeof *table->slots);
    used_slots = 0;
    for (size_t i = 0; i < count; i++) {
        struct rule rule = {old->slots[i].rule};
        if (rule_kind(rule) != RULE_UNKNOWN) fill_slot(table, old->slots[i].pc, rule);
    }
    locations_rules = table;
    store_retire(old->slots, count * sizeof *old->slots);
    return true;
}

// Drops the rules of a module's locations; if `within` is given, only of those that lie in it.
static void forget_rules(uint32_t module, uintptr_t bias, const struct image *within) {
    const uint32_t *first = locations_of_module(module);
    bool forgot = false;
    for (uint32_t location = first ? *first : 0; location;
         location = locations.items[location].next_in_module) {
        uintptr_t address = (locations.items[location].address & OFFSET_MASK) + bias;
        if (within && !image_segment_at(within, address).end) continue;
        if (rule_kind(locations_find(locations_rules, address + 1)) == RULE_UNKNOWN) continue;
        fill_slot(locations_rules, address + 1, (struct rule){0});
        forgot = true;
    }
    if (forgot) locations_epoch++;
}

static void forget_module(uint32_t module, uintptr_t bias) {
    forget_rules(module, bias, NULL);
    unwinder_forget();
}

void locations_forget_unloaded(void) {
    modules_find_unloaded(forget_module);
}

// Where this code is linked into a program, as in its tests, no frames are left out.
static bool is_own(const struct image *image) {
    return !image_is_program(image) && image_segment_at(image, (uintptr_t)&locations_epoch).end;
}

static void learn(void *argument) {
    uintptr_t pc = *(const uintptr_t *)argument;
    struct rule rule = unwinder_learn(pc);
    if (rule_kind(rule) == RULE_UNKNOWN || !make_room_for_rule()) return;
    struct image image;
    bool in_module = image_find(pc - 1, &image);
    if (!in_module || !is_own(&image)) {
        bool arrived = false;
        uint32_t module = in_module ? modules_index(&image, &arrived) : LEAKS_NO_MODULE;
        // Generated code may have been here before.
        if (arrived) forget_rules(LEAKS_NO_MODULE, 0, &image);
        uint32_t location =
            number_location(module, pc - 1 - (module == LEAKS_NO_MODULE ? 0 : image.map->l_addr));
        if (!location) return;
        rule = rule_with_location(rule, location);
    }
    fill_slot(locations_rules, pc, rule);
}

struct rule locations_learn(uintptr_t pc) {
    if (pc && rule_kind(locations_find(locations_rules, pc)) == RULE_UNKNOWN) guard_on_side_stack(learn, &pc);
    return locations_find(locations_rules, pc);
}
