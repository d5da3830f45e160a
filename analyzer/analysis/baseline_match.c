#include "analysis/baseline_match.h"

#include "analysis/chain_index.h"
#include "analysis/signature.h"

// A suspect, with what the matcher has found out about it.
struct candidate {
    const struct suspect *suspect;
    struct match *match; // its leak's
    uint64_t chain_hash;
    bool fits_nothing; // not even across gaps, so it need not be looked up again
};

struct matcher {
    const GPtrArray *entries;
    struct match *matches;
    GArray *candidates;
    GHashTable *claims; // an entry -> the blocks of the leaks that it excuses
};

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

static struct candidate *candidate_at(const struct matcher *matcher, unsigned index) {
    return &g_array_index(matcher->candidates, struct candidate, index);
}

static const struct baseline_entry *entry_of(const struct candidate *candidate) {
    return candidate->match->entry;
}

static struct leaks_amount amount_of(const struct candidate *candidate) {
    return candidate->suspect->as_entry.amount;
}

static void excuse(struct matcher *matcher, struct candidate *candidate, const struct baseline_entry *entry,
                   enum match_reason reason) {
    void *blocks = NULL;
    bool first = !g_hash_table_lookup_extended(matcher->claims, entry, NULL, &blocks);
    g_hash_table_insert(matcher->claims, (void *)entry,
                        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(blocks) + amount_of(candidate).blocks));
    *candidate->match =
        (struct match){entry, reason, candidate->suspect->is_rest_of_cycle,
                       .gives_id = first && !entry->any_caller && !candidate->suspect->is_nameless};
}

static GHashTable *queues_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
}

static void enqueue(GHashTable *queues, void *key, struct baseline_entry *entry) {
    if (!g_hash_table_contains(queues, key)) g_hash_table_insert(queues, key, g_queue_new());
    g_queue_push_tail(g_hash_table_lookup(queues, key), entry);
}

// The first entry under the key that excuses no leak yet, or NULL.
static const struct baseline_entry *dequeue(const struct matcher *matcher, GHashTable *queues, void *key) {
    GQueue *queue = g_hash_table_lookup(queues, key);
    while (queue && queue->length) {
        const struct baseline_entry *entry = g_queue_pop_head(queue);
        if (!g_hash_table_contains(matcher->claims, entry)) return entry;
    }
    return NULL;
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
static bool evidence_applies(unsigned evidence, const struct candidate *candidate) {
    return evidence & SAME_SIZE || candidate->suspect->is_nameless == (evidence == SAME_ID);
}

static void match_by_evidence(struct matcher *matcher, unsigned evidence, enum match_reason reason) {
    g_autoptr(GHashTable) waiting = queues_new();
    for (unsigned i = 0; i < matcher->entries->len; i++) {
        struct baseline_entry *entry = matcher->entries->pdata[i];
        if (entry->any_caller || g_hash_table_contains(matcher->claims, entry)) continue;
        uint64_t key = evidence_key(entry, hash_chain(&entry->chain), evidence);
        if (key) enqueue(waiting, KEY(key), entry);
    }
    for (unsigned i = 0; g_hash_table_size(waiting) && i < matcher->candidates->len; i++) {
        struct candidate *candidate = candidate_at(matcher, i);
        if (entry_of(candidate) || !evidence_applies(evidence, candidate)) continue;
        uint64_t key = evidence_key(&candidate->suspect->as_entry, candidate->chain_hash, evidence);
        const struct baseline_entry *entry = dequeue(matcher, waiting, KEY(key));
        if (entry) excuse(matcher, candidate, entry, reason);
    }
}

// ---- The same functions, and more leaks than entries ----

// Which calls of a stack are compared.
enum reach {
    UP_TO_THE_LOSER, // as far as the first function that cannot have returned the block
    FIRST_CALL_OF_EACH_FUNCTION,
};

static uint64_t hash_calls(const struct candidate *candidate, enum reach reach) {
    const struct stack *stack = &candidate->suspect->site->stack;
    uint64_t hash =
        mix(candidate->chain_hash, reach == UP_TO_THE_LOSER ? block_size(amount_of(candidate)) : 0);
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
static void match_repeats(struct matcher *matcher, enum reach reach, enum match_reason reason) {
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->candidates->len; i++) {
        const struct candidate *candidate = candidate_at(matcher, i);
        if (!entry_of(candidate) && !candidate->suspect->is_nameless && !candidate->suspect->has_twins)
            g_hash_table_add(wanted, KEY(candidate->chain_hash));
    }
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->candidates->len; i++) {
        const struct candidate *candidate = candidate_at(matcher, i);
        if (entry_of(candidate) && g_hash_table_contains(wanted, KEY(candidate->chain_hash)))
            g_hash_table_insert(known, KEY(hash_calls(candidate, reach)), (void *)entry_of(candidate));
    }
    for (unsigned i = 0; g_hash_table_size(known) && i < matcher->candidates->len; i++) {
        struct candidate *candidate = candidate_at(matcher, i);
        const void *entry =
            entry_of(candidate) ? NULL : g_hash_table_lookup(known, KEY(hash_calls(candidate, reach)));
        if (entry) excuse(matcher, candidate, entry, reason);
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
    for (unsigned i = 0; i < matcher->candidates->len; i++) {
        struct balance *balance = g_hash_table_lookup(balances, KEY(candidate_at(matcher, i)->chain_hash));
        if (balance) amount_add(&balance->leaked, amount_of(candidate_at(matcher, i)));
    }
    for (unsigned i = 0; i < matcher->candidates->len; i++) {
        struct candidate *candidate = candidate_at(matcher, i);
        const struct balance *balance = g_hash_table_lookup(balances, KEY(candidate->chain_hash));
        if (!entry_of(candidate) && balance && same_amount(balance->listed, balance->leaked))
            excuse(matcher, candidate, balance->entry, MATCH_TOTAL);
    }
}

// ---- Other functions ----

static void match_any_caller(struct matcher *matcher) {
    g_autoptr(GHashTable) prefixes = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->entries->len; i++) {
        struct baseline_entry *entry = matcher->entries->pdata[i];
        if (entry->any_caller) g_hash_table_insert(prefixes, KEY(hash_chain(&entry->chain)), entry);
    }
    for (unsigned i = 0; g_hash_table_size(prefixes) && i < matcher->candidates->len; i++) {
        struct candidate *candidate = candidate_at(matcher, i);
        for (struct call_chain prefix = candidate->suspect->as_entry.chain;
             prefix.length && !entry_of(candidate); prefix.length--) {
            const struct baseline_entry *entry = g_hash_table_lookup(prefixes, KEY(hash_chain(&prefix)));
            if (entry) excuse(matcher, candidate, entry, MATCH_ANY_CALLER);
        }
    }
}

static struct chain_index *index_unclaimed(const struct matcher *matcher, bool by_block_size) {
    struct chain_index *index = chain_index_new();
    bool needed = false;
    for (unsigned i = 0; i < matcher->candidates->len && !needed; i++)
        needed = !entry_of(candidate_at(matcher, i)) && !candidate_at(matcher, i)->fits_nothing;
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
    for (unsigned i = 0; i < matcher->candidates->len; i++) {
        struct candidate *candidate = candidate_at(matcher, i);
        if (entry_of(candidate) || candidate->fits_nothing) continue;
        struct leaks_amount amount = amount_of(candidate);
        g_autoptr(GPtrArray) fitting =
            chain_index_find(index, block_size(amount), &candidate->suspect->as_entry.chain);
        const struct baseline_entry *best = NULL;
        for (unsigned j = 0; j < fitting->len; j++) {
            const struct baseline_entry *entry = fitting->pdata[j];
            uint64_t taken = GPOINTER_TO_SIZE(g_hash_table_lookup(matcher->claims, entry));
            // Several leaks share an entry if the build that wrote it could not tell them apart.
            if (taken ? !best && taken + amount.blocks <= entry->amount.blocks
                      : !best || entry->amount.blocks == amount.blocks)
                best = entry;
        }
        if (best) excuse(matcher, candidate, best, MATCH_HIDDEN_SIZE);
    }
    chain_index_free(index);
}

// Or else the total must: that of the entries which fit a leak, or that of the leaks which fit an entry.
static void match_totals_across_gaps(struct matcher *matcher) {
    struct chain_index *index = index_unclaimed(matcher, false);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free); // of an entry's leaks
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < matcher->candidates->len; i++) {
            struct candidate *candidate = candidate_at(matcher, i);
            if (entry_of(candidate) || candidate->fits_nothing) continue;
            g_autoptr(GPtrArray) fitting = chain_index_find(index, 0, &candidate->suspect->as_entry.chain);
            candidate->fits_nothing = fitting->len == 0;
            struct leaks_amount listed = {0};
            for (unsigned j = 0; j < fitting->len && !entry_of(candidate); j++) {
                struct baseline_entry *entry = fitting->pdata[j];
                struct leaks_amount *sum = look_up_or_add(sums, entry, sizeof *sum);
                if (pass == 0) amount_add(sum, amount_of(candidate));
                if (pass == 1 && same_amount(*sum, entry->amount))
                    excuse(matcher, candidate, entry, MATCH_HIDDEN_TOTAL);
                if (!g_hash_table_contains(matcher->claims, entry)) amount_add(&listed, entry->amount);
            }
            if (pass == 1 && !entry_of(candidate) && listed.blocks &&
                same_amount(listed, amount_of(candidate)))
                excuse(matcher, candidate, fitting->pdata[0], MATCH_HIDDEN_TOTAL);
        }
    }
    chain_index_free(index);
}

// ---- Functions that the optimiser took for one ----

// The `inner` innermost functions, and the size of the blocks that they lose.
static void *inner_key(const struct baseline_entry *entry, unsigned inner) {
    return KEY(mix(hash_chain(&(struct call_chain){entry->chain.names, .length = inner}),
                   block_size(entry->amount)));
}

// The other functions, and the amount.
static void *outer_key(const struct baseline_entry *entry, unsigned inner, bool is_vouched_for) {
    struct call_chain callers = {entry->chain.names + inner, .length = entry->chain.length - inner};
    return KEY(mix(mix(mix(mix(hash_chain(&callers), inner), entry->amount.bytes), entry->amount.blocks),
                   is_vouched_for));
}

// gcc may inline one of two functions with the same code in the place of both, and leave no trace of that.
// What shows is an entry and a leak with the same callers and amount, of which one starts as a known leak
// does.
static void match_twins(struct matcher *matcher) {
    if (g_hash_table_size(matcher->claims) == matcher->entries->len) return;
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < matcher->candidates->len; i++)
        if (!entry_of(candidate_at(matcher, i)))
            g_hash_table_add(sizes, KEY(block_size(amount_of(candidate_at(matcher, i)))));
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) unclaimed = g_ptr_array_new();
    for (unsigned i = 0; i < matcher->entries->len; i++) {
        struct baseline_entry *entry = matcher->entries->pdata[i];
        if (entry->any_caller || !g_hash_table_contains(sizes, KEY(block_size(entry->amount)))) continue;
        if (!g_hash_table_contains(matcher->claims, entry))
            g_ptr_array_add(unclaimed, entry);
        else
            for (unsigned inner = 1; inner < entry->chain.length; inner++)
                g_hash_table_add(known, inner_key(entry, inner));
    }
    g_autoptr(GHashTable) waiting = queues_new();
    for (unsigned i = 0; g_hash_table_size(known) && i < unclaimed->len; i++) {
        struct baseline_entry *entry = unclaimed->pdata[i];
        for (unsigned inner = 1; inner < entry->chain.length; inner++) {
            enqueue(waiting, outer_key(entry, inner, false), entry);
            if (g_hash_table_contains(known, inner_key(entry, inner)))
                enqueue(waiting, outer_key(entry, inner, true), entry);
        }
    }
    for (unsigned i = 0; g_hash_table_size(waiting) && i < matcher->candidates->len; i++) {
        struct candidate *candidate = candidate_at(matcher, i);
        if (candidate->suspect->is_nameless) continue;
        const struct baseline_entry *leak = &candidate->suspect->as_entry;
        for (unsigned inner = 1; inner < leak->chain.length && !entry_of(candidate); inner++) {
            bool needs_voucher = !g_hash_table_contains(known, inner_key(leak, inner));
            const void *entry = dequeue(matcher, waiting, outer_key(leak, inner, needs_voucher));
            if (entry) excuse(matcher, candidate, entry, MATCH_TWIN);
        }
    }
}

// ---- All of the above, from the strongest evidence to the weakest ----

static void match_one_to_one(struct matcher *matcher) {
    match_by_evidence(matcher, SAME_ID, MATCH_ADDRESSES);
    match_by_evidence(matcher, SAME_SIZE | SAME_BLOCKS | SAME_FILE | SAME_PROGRAM, MATCH_SIZE);
    match_by_evidence(matcher, SAME_SIZE | SAME_FILE, MATCH_SIZE);
    match_by_evidence(matcher, SAME_SIZE, MATCH_SIZE);
    match_by_evidence(matcher, SAME_FILE, MATCH_FILE);
    match_by_evidence(matcher, SAME_PROGRAM, MATCH_PROGRAM);
    match_any_caller(matcher);
    match_totals_across_gaps(matcher);
    match_across_gaps(matcher);
}

static void line_up(struct matcher *matcher, const GArray *suspects) {
    g_array_set_size(matcher->candidates, 0);
    for (unsigned i = 0; i < suspects->len; i++) {
        const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        struct candidate candidate = {suspect, &matcher->matches[suspect->leak],
                                      .chain_hash = hash_chain(&suspect->as_entry.chain)};
        if (!entry_of(&candidate)) g_array_append_val(matcher->candidates, candidate);
    }
}

struct match *baseline_match(const struct baseline_file *file, const GArray *suspects,
                             const GArray *alternatives, size_t leak_count) {
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    g_autoptr(GHashTable) claims = g_hash_table_new(NULL, NULL);
    struct matcher matcher = {file->entries, g_new0(struct match, leak_count), candidates, claims};
    line_up(&matcher, suspects);
    match_one_to_one(&matcher);
    match_twins(&matcher);
    match_repeats(&matcher, FIRST_CALL_OF_EACH_FUNCTION, MATCH_RECURSION);
    match_repeats(&matcher, UP_TO_THE_LOSER, MATCH_ANOTHER_LINE);
    match_equal_totals(&matcher);
    match_totals_across_gaps(&matcher);

    line_up(&matcher, alternatives);
    if (candidates->len) match_one_to_one(&matcher);
    return matcher.matches;
}
