#include "symbols/spans.h"

#define NO_SPAN UINT32_MAX

GArray *spans_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(struct span));
}

void spans_add(GArray *spans, uint64_t start, uint64_t end, uint32_t item) {
    struct span span = {start, end, item, NO_SPAN};
    if (start < end) g_array_append_val(spans, span);
}

static int outer_first(const void *left, const void *right) {
    const struct span *a = left;
    const struct span *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->end != b->end) return a->end > b->end ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

static const struct span *outwards_from(const GArray *spans, uint32_t index, uint64_t address) {
    while (index != NO_SPAN) {
        const struct span *span = &g_array_index(spans, struct span, index);
        if (address < span->end) return span;
        index = span->enclosing;
    }
    return NULL;
}

void spans_sort(GArray *spans) {
    g_array_sort(spans, outer_first);
    struct span *all = (void *)spans->data;
    for (uint32_t i = 1; i < spans->len; i++) {
        const struct span *enclosing = outwards_from(spans, i - 1, all[i].start);
        all[i].enclosing = enclosing ? (uint32_t)(enclosing - all) : NO_SPAN;
    }
}

const struct span *spans_find(const GArray *spans, uint64_t address) {
    uint32_t low = 0;
    uint32_t high = spans->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (g_array_index(spans, struct span, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low == 0 ? NULL : outwards_from(spans, low - 1, address);
}

const struct span *spans_next(const GArray *spans, const struct span *inner, uint64_t address) {
    return outwards_from(spans, inner->enclosing, address);
}
