// what: garbage is mixed with explicit free, a table grown by realloc, and dropped 1 MiB blocks
// mode: reclaim
#include "case.h"

int main(void) {
    struct node **table = NULL;
    for (int i = 0; i < 400; i++) {
        CHECK((table = realloc(table, (i + 1) * sizeof *table)) != NULL);
        table[i] = chain(i);
        for (struct node *n = chain(9999), *next; n; n = next) {
            next = n->next;
            free(n);
        }
        if (i % 2) lose(1 << 20);
        churn(1);
    }
    for (int i = 0; i < 400; i++) CHECK(chain_intact(table[i], i));
    return finish();
}
