#include "analysis/baseline.h"

#include "analysis/chain_index.h"
#include "analysis/leak_id.h"
#include "analysis/signature.h"
#include "read/interned.h"

#include <string.h>

// A new leak, described as an entry would describe it.
struct suspect {
    struct leak *leak;
    const struct site *site; // the leak's own, or another in its cycle
    struct baseline_entry as_entry;
    bool is_nameless;
    bool fits_nothing; // not even across gaps, so it need not be looked up again
    uint64_t chain_hash;
};

struct matcher {
    const GPtrArray *entries;
    GArray *suspects;   // struct suspect, in the order of the source
    GHashTable *claims; // an entry -> the blocks of the leaks that it excuses
    GHashTable *settled;
};

static const char *base_name(const char *path) {
    return interned(*basename(path) ? basename(path) : "?");
}

static void describe(struct baseline_entry *entry, struct signature *signature, const struct result *result,
                     const struct leak *leak, const struct site *site) {
    const struct stack *stack = &site->stack;
    const struct process *first = g_array_index(leak->hits, struct leak_hit, 0).process;
    signature_of(signature, result->symbolizer, first, stack);
    *entry = (struct baseline_entry){.chain = signature->chain, .amount = leak->total};
    memcpy(entry->id, site == leak->site ? leak->id : site->id, sizeof entry->id);
    const char *allocator = stack_allocator_symbol(stack);
    entry->allocator = interned(g_str_has_prefix(allocator, "_Z") ? "new" : allocator);

    // Processes come in any order, and the text must not depend on it.
    const char *program = first->executable;
    for (unsigned i = 1; i < leak->hits->len; i++) {
        const char *other = g_array_index(leak->hits, struct leak_hit, i).process->executable;
        if (strcmp(basename(other), basename(program)) < 0) program = other;
    }
    entry->program = base_name(program);
    for (uint32_t i = stack->shown; i-- > 0 && !entry->file;)
        if (stack->frames[i]->is_own && stack->frames[i]->path)
            entry->file = base_name(stack->frames[i]->path);
}

struct baseline_unchecked baseline_describe_unchecked(const struct process *process) {
    return (struct baseline_unchecked){.program = base_name(process->executable),
                                       .reason = process->header.outcome};
}

void baseline_add_leak(struct baseline_file *file, const struct result *result, const struct leak *leak) {
    struct signature signature;
    struct baseline_entry entry;
    describe(&entry, &signature, result, leak, leak->site);
    baseline_file_add(file, &entry);
}

// Names are interned, so their addresses will do.
static uint64_t mix(uint64_t hash, uint64_t value) {
    return leaks_checksum(hash, &value, sizeof value);
}

static uint64_t hash_chain(const struct call_chain *chain) {
    return leaks_checksum(0, (const void *)chain->names, chain->length * sizeof *chain->names);
}

static uint64_t block_size(struct leaks_amount amount) {
    return amount.bytes / MAX(amount.blocks, 1);
}

// A table with 64-bit hashes for keys.
#define KEY(hash) GSIZE_TO_POINTER(hash)
_Static_assert(sizeof(gsize) == sizeof(uint64_t), "a hash must fit in a pointer");

// A new value is zeroed.
static void *look_up_or_add(GHashTable *table, void *key, size_t size) {
    if (!g_hash_table_contains(table, key)) g_hash_table_insert(table, key, g_malloc0(size));
    return g_hash_table_lookup(table, key);
}

static bool same_amount(struct leaks_amount a, struct leaks_amount b) {
    return a.bytes == b.bytes && a.blocks == b.blocks;
}

static struct suspect *suspect_at(const struct matcher *matcher, unsigned index) {
    return &g_array_index(matcher->suspects, struct suspect, index);
}

static const struct baseline_entry *entry_of(const struct suspect *suspect) {
    return suspect->leak->verdict.cause;
}

static void excuse(struct matcher *matcher, struct suspect *suspect, const struct baseline_entry *entry) {
    suspect->leak->verdict = (struct verdict){LEAK_KNOWN, (void *)entry};
    void *blocks = NULL;
    bool first = !g_hash_table_lookup_extended(matcher->claims, entry, NULL, &blocks);
    g_hash_table_insert(matcher->claims, (void *)entry,
                        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(blocks) + suspect->leak->total.blocks));
    if (!first || entry->any_caller || suspect->is_nameless) return;
    memcpy(suspect->leak->id, entry->id, LEAK_ID_SIZE);
    g_hash_table_add(matcher->settled, suspect->leak);
}

// ---- The same functions, one leak to an entry ----

enum evidence { SAME_BLOCKS = 1, SAME_SIZE = 2, SAME_FILE = 4, SAME_PROGRAM = 8, SAME_ID = 16 };

// 0 if the entry lacks that evidence.
static uint64_t evidence_key(const struct baseline_entry *entry, uint64_t chain_hash, unsigned evidence) {
    if (evidence == SAME_FILE && !entry->file) return 0;
    uint64_t key = chain_hash;
    if (evidence & SAME_BLOCKS) key = mix(key, entry->amount.blocks);
    if (evidence & SAME_SIZE) key = mix(key, block_size(entry->amount));
    if (evidence & SAME_FILE) key = mix(key, (uintptr_t)entry->file);
    if (evidence & SAME_PROGRAM) key = mix(key, (uintptr_t)entry->program);
    if (evidence & SAME_ID) key = signature_hash_text(key, entry->id);
    return key;
}

// Ids are evidence only where they stand for addresses, and there a file or a program is none.
static bool evidence_applies(unsigned evidence, const struct suspect *suspect) {
    return evidence & SAME_SIZE || suspect->is_nameless == (evidence == SAME_ID);
}

static void match_by_evidence(struct matcher *matcher, unsigned evidence) {
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    for (unsigned i = 0; i < matcher->entries->len; i++) {
        struct baseline_entry *entry = matcher->entries->pdata[i];
        if (entry->any_caller || g_hash_table_contains(matcher->claims, entry)) continue;
        uint64_t key = evidence_key(entry, hash_chain(&entry->chain), evidence);
        if (!key) continue;
        if (!g_hash_table_contains(waiting, KEY(key))) g_hash_table_insert(waiting, KEY(key), g_queue_new());
        g_queue_push_tail(g_hash_table_lookup(waiting, KEY(key)), entry);
    }
    for (unsigned i = 0; g_hash_table_size(waiting) && i < matcher->suspects->len; i++) {
        struct suspect *suspect = suspect_at(matcher, i);
        if (entry_of(suspect) || !evidence_applies(evidence, suspect)) continue;
        GQueue *queue = g_hash_table_lookup(
            waiting, KEY(evidence_key(&suspect->as_entry, suspect->chain_hash, evidence)));
        if (queue && queue->length) excuse(matcher, suspect, g_queue_pop_head(queue));
    }
}

// ---- The same functions, and more leaks than entries ----

// Which calls of a stack are compared.
enum reach {
    UP_TO_THE_LOSER, // as far as the first function that cannot have returned the block
    FIRST_CALL_OF_EACH_FUNCTION,
};

static uint64_t hash_calls(const struct suspect *suspect, enum reach reach) {
    const struct stack *stack = &suspect->leak->site->stack;
    uint64_t hash = mix(suspect->chain_hash, reach == UP_TO_THE_LOSER ? block_size(suspect->leak->total) : 0);
    bool beyond_reach = false;
    for (uint32_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        bool repeated = i > stack->own && !frame->is_own;
        for (uint32_t j = stack->own; j < i && !repeated && frame->is_own; j++)
            repeated = frame->symbol && g_strcmp0(frame->symbol, stack->frames[j]->symbol) == 0;
        if (repeated) continue;
        hash = signature_hash_text(hash, frame->path ? frame->path : frame->module->path);
        if (!beyond_reach) hash = mix(hash, frame->line ? frame->line : frame->address);
        if (reach == UP_TO_THE_LOSER && frame->is_own && frame->returns_no_pointer) beyond_reach = true;
    }
    return hash;
}

// A known leak has grown if its callers reach it by another line, or through another depth of recursion.
static void match_repeats(struct matcher *matcher, enum reach reach) {
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->suspects->len; i++) {
        const struct suspect *suspect = suspect_at(matcher, i);
        if (!entry_of(suspect) && !suspect->is_nameless) g_hash_table_add(wanted, KEY(suspect->chain_hash));
    }
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->suspects->len; i++) {
        const struct suspect *suspect = suspect_at(matcher, i);
        if (entry_of(suspect) && g_hash_table_contains(wanted, KEY(suspect->chain_hash)))
            g_hash_table_insert(known, KEY(hash_calls(suspect, reach)), (void *)entry_of(suspect));
    }
    for (unsigned i = 0; g_hash_table_size(known) && i < matcher->suspects->len; i++) {
        struct suspect *suspect = suspect_at(matcher, i);
        const void *entry =
            entry_of(suspect) ? NULL : g_hash_table_lookup(known, KEY(hash_calls(suspect, reach)));
        if (entry) excuse(matcher, suspect, entry);
    }
}

struct balance {
    struct leaks_amount listed;
    struct leaks_amount leaked;
    const struct baseline_entry *entry;
};

// The optimiser merges and copies calls. Then the same memory is shared out among more leaks, or fewer.
static void match_equal_totals(struct matcher *matcher) {
    g_autoptr(GHashTable) balances = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < matcher->entries->len; i++) {
        const struct baseline_entry *entry = matcher->entries->pdata[i];
        struct balance *balance = look_up_or_add(balances, KEY(hash_chain(&entry->chain)), sizeof *balance);
        amount_add(&balance->listed, entry->amount);
        if (!balance->entry || !g_hash_table_contains(matcher->claims, entry)) balance->entry = entry;
    }
    for (unsigned i = 0; i < matcher->suspects->len; i++) {
        struct balance *balance = g_hash_table_lookup(balances, KEY(suspect_at(matcher, i)->chain_hash));
        if (balance) amount_add(&balance->leaked, suspect_at(matcher, i)->leak->total);
    }
    for (unsigned i = 0; i < matcher->suspects->len; i++) {
        struct suspect *suspect = suspect_at(matcher, i);
        const struct balance *balance = g_hash_table_lookup(balances, KEY(suspect->chain_hash));
        if (!entry_of(suspect) && balance && same_amount(balance->listed, balance->leaked))
            excuse(matcher, suspect, balance->entry);
    }
}

// ---- Other functions ----

static void match_any_caller(struct matcher *matcher) {
    g_autoptr(GHashTable) prefixes = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->entries->len; i++) {
        struct baseline_entry *entry = matcher->entries->pdata[i];
        if (entry->any_caller) g_hash_table_insert(prefixes, KEY(hash_chain(&entry->chain)), entry);
    }
    for (unsigned i = 0; g_hash_table_size(prefixes) && i < matcher->suspects->len; i++) {
        struct suspect *suspect = suspect_at(matcher, i);
        for (struct call_chain prefix = suspect->as_entry.chain; prefix.length && !entry_of(suspect);
             prefix.length--) {
            const struct baseline_entry *entry = g_hash_table_lookup(prefixes, KEY(hash_chain(&prefix)));
            if (entry) excuse(matcher, suspect, entry);
        }
    }
}

static struct chain_index *index_unclaimed(const struct matcher *matcher, bool by_block_size) {
    struct chain_index *index = chain_index_new();
    bool needed = false;
    for (unsigned i = 0; i < matcher->suspects->len && !needed; i++)
        needed = !entry_of(suspect_at(matcher, i)) && !suspect_at(matcher, i)->fits_nothing;
    for (unsigned i = 0; needed && i < matcher->entries->len; i++) {
        struct baseline_entry *entry = matcher->entries->pdata[i];
        if (!entry->any_caller && !g_hash_table_contains(matcher->claims, entry))
            chain_index_add(index, by_block_size ? block_size(entry->amount) : 0, &entry->chain, entry);
    }
    return index;
}

// What is left on both sides may differ by functions that one of the builds hid. The block size must agree.
static void match_across_gaps(struct matcher *matcher) {
    struct chain_index *index = index_unclaimed(matcher, true);
    for (unsigned i = 0; i < matcher->suspects->len; i++) {
        struct suspect *suspect = suspect_at(matcher, i);
        if (entry_of(suspect) || suspect->fits_nothing) continue;
        struct leaks_amount amount = suspect->leak->total;
        g_autoptr(GPtrArray) fitting = chain_index_find(index, block_size(amount), &suspect->as_entry.chain);
        const struct baseline_entry *best = NULL;
        for (unsigned j = 0; j < fitting->len; j++) {
            const struct baseline_entry *entry = fitting->pdata[j];
            uint64_t taken = GPOINTER_TO_SIZE(g_hash_table_lookup(matcher->claims, entry));
            // Several leaks share an entry if the build that wrote it could not tell them apart.
            if (taken ? !best && taken + amount.blocks <= entry->amount.blocks
                      : !best || entry->amount.blocks == amount.blocks)
                best = entry;
        }
        if (best) excuse(matcher, suspect, best);
    }
    chain_index_free(index);
}

// Or else the total must: that of the entries which fit a leak, or that of the leaks which fit an entry.
static void match_totals_across_gaps(struct matcher *matcher) {
    struct chain_index *index = index_unclaimed(matcher, false);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free); // of an entry's leaks
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < matcher->suspects->len; i++) {
            struct suspect *suspect = suspect_at(matcher, i);
            if (entry_of(suspect) || suspect->fits_nothing) continue;
            g_autoptr(GPtrArray) fitting = chain_index_find(index, 0, &suspect->as_entry.chain);
            suspect->fits_nothing = fitting->len == 0;
            struct leaks_amount listed = {0};
            for (unsigned j = 0; j < fitting->len && !entry_of(suspect); j++) {
                struct baseline_entry *entry = fitting->pdata[j];
                struct leaks_amount *sum = look_up_or_add(sums, entry, sizeof *sum);
                if (pass == 0) amount_add(sum, suspect->leak->total);
                if (pass == 1 && same_amount(*sum, entry->amount)) excuse(matcher, suspect, entry);
                if (!g_hash_table_contains(matcher->claims, entry)) amount_add(&listed, entry->amount);
            }
            if (pass == 1 && !entry_of(suspect) && listed.blocks && same_amount(listed, suspect->leak->total))
                excuse(matcher, suspect, fitting->pdata[0]);
        }
    }
    chain_index_free(index);
}

static int compare_suspects(const void *a, const void *b) {
    return leak_id_compare_sites(((const struct suspect *)a)->site, ((const struct suspect *)b)->site);
}

static void suspect_clear(void *suspect) {
    g_free((void *)((struct suspect *)suspect)->as_entry.chain.names);
}

static void add_suspect(GArray *suspects, const struct result *result, struct leak *leak,
                        const struct site *site) {
    struct suspect suspect = {.leak = leak, .site = site};
    struct signature signature;
    describe(&suspect.as_entry, &signature, result, leak, site);
    suspect.as_entry.chain = call_chain_copy(&signature.chain);
    suspect.is_nameless = signature.is_nameless;
    suspect.chain_hash = hash_chain(&signature.chain);
    g_array_append_val(suspects, suspect);
}

enum naming { BY_OWN_SITE, BY_REST_OF_CYCLE };

static GArray *suspects_of(const struct result *result, enum naming naming) {
    GArray *suspects = g_array_new(false, false, sizeof(struct suspect));
    g_array_set_clear_func(suspects, suspect_clear);
    for (unsigned i = 0; i < result->leaks->len; i++) {
        struct leak *leak = result->leaks->pdata[i];
        if (leak->verdict.status != LEAK_NEW) continue;
        if (naming == BY_OWN_SITE) add_suspect(suspects, result, leak, leak->site);
        for (unsigned j = 0; naming == BY_REST_OF_CYCLE && j < leak->parts->len; j++) {
            const struct leak_part *part = &g_array_index(leak->parts, struct leak_part, j);
            if (part->is_in_cycle) add_suspect(suspects, result, leak, part->site);
        }
    }
    g_array_sort(suspects, compare_suspects);
    return suspects;
}

static void match_one_to_one(struct matcher *matcher) {
    static const unsigned strongest_first[] = {
        SAME_ID,
        SAME_SIZE | SAME_BLOCKS | SAME_FILE | SAME_PROGRAM,
        SAME_SIZE | SAME_FILE,
        SAME_SIZE,
        SAME_FILE,
        SAME_PROGRAM,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(strongest_first); i++) match_by_evidence(matcher, strongest_first[i]);
    match_any_caller(matcher);
    match_totals_across_gaps(matcher);
    match_across_gaps(matcher);
}

void baseline_match(const struct baseline_file *file, const struct result *result, GHashTable *settled) {
    if (file->entries->len == 0) return;
    g_autoptr(GArray) suspects = suspects_of(result, BY_OWN_SITE);
    g_autoptr(GHashTable) claims = g_hash_table_new(NULL, NULL);
    struct matcher matcher = {file->entries, suspects, claims, settled};
    match_one_to_one(&matcher);
    match_repeats(&matcher, FIRST_CALL_OF_EACH_FUNCTION);
    match_repeats(&matcher, UP_TO_THE_LOSER);
    match_equal_totals(&matcher);
    match_totals_across_gaps(&matcher);

    // A cycle is named after its site with the lowest id, and the build that wrote the entry may have had
    // another.
    g_autoptr(GArray) members = suspects_of(result, BY_REST_OF_CYCLE);
    matcher.suspects = members;
    if (members->len) match_one_to_one(&matcher);
}
