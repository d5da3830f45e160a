// The rules form a trie, which is run as an automaton: all rules take each frame together.
#include "analysis/valgrind_rules.h"

#include "analysis/frame_patterns.h"

// By default (--num-callers) Valgrind reads so many lines of a rule, and tries them on so many machine
// frames. Later lines may have been stale for years without anyone knowing.
enum { VALGRIND_CALLERS = 12 };

struct node {
    GHashTable *next;   // a frame pattern -> struct node; or NULL
    struct node *skip;  // where "..." leads, or NULL
    bool loops;         // it is such a node, and so takes any frame
    GSList *rules;      // those that end here
    GSList *cut_rules;  // those that go on, but of which Valgrind reads no more
    uint64_t last_step; // in which it was made active
};

struct valgrind_rules {
    struct frame_patterns *patterns;
    GPtrArray *nodes; // the first is the root
    // The match under way.
    GPtrArray *active;
    GPtrArray *previous;
    uint64_t step;
    unsigned callers; // machine frames so far, with the one that is being taken
    enum rule_target target;
    const struct rule *first;
    const struct rule *first_cut;
};

static void node_free(void *data) {
    struct node *node = data;
    if (node->next) g_hash_table_unref(node->next);
    g_slist_free(node->rules);
    g_slist_free(node->cut_rules);
    g_free(node);
}

static struct node *node_new(struct valgrind_rules *rules, bool loops) {
    struct node *node = g_new0(struct node, 1);
    node->loops = loops;
    g_ptr_array_add(rules->nodes, node);
    return node;
}

struct valgrind_rules *valgrind_rules_new(void) {
    struct valgrind_rules *rules = g_new0(struct valgrind_rules, 1);
    rules->patterns = frame_patterns_new();
    rules->nodes = g_ptr_array_new_with_free_func(node_free);
    rules->active = g_ptr_array_new();
    rules->previous = g_ptr_array_new();
    node_new(rules, false);
    return rules;
}

void valgrind_rules_free(struct valgrind_rules *rules) {
    frame_patterns_free(rules->patterns);
    g_ptr_array_unref(rules->nodes);
    g_ptr_array_unref(rules->active);
    g_ptr_array_unref(rules->previous);
    g_free(rules);
}

static struct node *extend(struct valgrind_rules *rules, struct node *node, const struct rule_step *step) {
    if (step->kind == RULE_ANY_FRAMES) {
        if (!node->skip && !node->loops) node->skip = node_new(rules, true);
        return node->loops ? node : node->skip;
    }
    void *pattern = frame_patterns_add(rules->patterns, step);
    if (!node->next) node->next = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(node->next, pattern))
        g_hash_table_insert(node->next, pattern, node_new(rules, false));
    return g_hash_table_lookup(node->next, pattern);
}

// Leaves out a rule that earlier ones would always beat.
static GSList *list_rule(GSList *list, const struct rule *rule) {
    unsigned taken = 0;
    for (const GSList *link = list; link; link = link->next)
        taken |= ((const struct rule *)link->data)->targets;
    return rule->targets & ~taken ? g_slist_prepend(list, (void *)rule) : list;
}

void valgrind_rules_add(struct valgrind_rules *rules, const struct rule *rule) {
    struct node *node = rules->nodes->pdata[0];
    for (unsigned i = 0; i < rule->steps->len; i++) {
        if (i == VALGRIND_CALLERS) node->cut_rules = list_rule(node->cut_rules, rule);
        node = extend(rules, node, &g_array_index(rule->steps, struct rule_step, i));
    }
    node->rules = list_rule(node->rules, rule);
}

static void keep_first(const struct rule **first, const GSList *matching, enum rule_target target) {
    for (const GSList *link = matching; link; link = link->next) {
        const struct rule *rule = link->data;
        if (rule->targets & target && (!*first || rule->index < (*first)->index)) *first = rule;
    }
}

static void activate(struct valgrind_rules *rules, struct node *node) {
    for (; node && node->last_step != rules->step; node = node->skip) {
        node->last_step = rules->step;
        g_ptr_array_add(rules->active, node);
        keep_first(&rules->first, node->rules, rules->target);
        if (rules->callers <= VALGRIND_CALLERS) keep_first(&rules->first_cut, node->cut_rules, rules->target);
    }
}

static void begin_step(struct valgrind_rules *rules) {
    GPtrArray *spare = rules->previous;
    rules->previous = rules->active;
    rules->active = spare;
    g_ptr_array_set_size(spare, 0);
    rules->step++;
}

static void take_frame(struct valgrind_rules *rules, const GPtrArray *patterns, bool optional) {
    begin_step(rules);
    for (unsigned i = 0; i < rules->previous->len; i++) {
        struct node *node = rules->previous->pdata[i];
        if (node->loops || optional) activate(rules, node);
        for (unsigned j = 0; node->next && j < patterns->len; j++)
            activate(rules, g_hash_table_lookup(node->next, patterns->pdata[j]));
    }
}

// `inner`, if not NULL, is a frame inside the allocator's.
static void run(struct valgrind_rules *rules, const char *inner, const char *allocator,
                const struct stack *stack) {
    begin_step(rules);
    rules->callers = inner ? 2 : 1;
    activate(rules, rules->nodes->pdata[0]);
    if (inner) take_frame(rules, frame_patterns_of_allocator(rules->patterns, inner), false);
    take_frame(rules, frame_patterns_of_allocator(rules->patterns, allocator), false);
    for (uint32_t i = 0; i < stack->count && rules->active->len; i++) {
        const struct frame *frame = stack->frames[i];
        if (i == 0 || !stack->frames[i - 1]->is_inlined) rules->callers++;
        // The start-up frames may end a rule, but "..." and "obj:*/libc.so*" must not reach them, or such
        // a rule would match every leak.
        for (unsigned j = rules->active->len; i == stack->shown && j-- > 0;)
            if (((struct node *)rules->active->pdata[j])->loops)
                g_ptr_array_remove_index_fast(rules->active, j);
        // A rule may have been written where the system's libraries had no debug information.
        take_frame(rules, frame_patterns_of_frame(rules->patterns, frame),
                   frame->is_inlined && frame->module->is_system);
    }
}

const struct rule *valgrind_rules_match(struct valgrind_rules *rules, const struct stack *stack,
                                        enum rule_target target) {
    // What some releases of Valgrind show in place of an allocator, or inside it.
    static const char *const stand_ins[LEAKS_ALLOCATOR_COUNT] = {
        [LEAKS_BY_REALLOCARRAY] = "realloc",   [LEAKS_BY_POSIX_MEMALIGN] = "memalign",
        [LEAKS_BY_ALIGNED_ALLOC] = "memalign", [LEAKS_BY_VALLOC] = "memalign",
        [LEAKS_BY_PVALLOC] = "memalign",       [LEAKS_BY_REALLOC_NULL] = "malloc",
    };
    rules->target = target;
    rules->first = rules->first_cut = NULL;
    run(rules, NULL, stack_allocator_symbol(stack), stack);
    const char *stand_in = stand_ins[stack->allocator];
    if (stand_in) {
        run(rules, NULL, stand_in, stack);
        run(rules, stand_in, stack_allocator_symbol(stack), stack);
    }
    return rules->first ? rules->first : rules->first_cut;
}
