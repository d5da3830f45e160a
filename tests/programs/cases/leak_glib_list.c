// what: a GLib list of five 8-byte strings is dropped; before 2.76 GLib takes the 24-byte links from its
//       slice allocator
// leaks: 10 160
// stack: forget main
// libs: -I/usr/include/glib-2.0 -I/usr/lib/x86_64-linux-gnu/glib-2.0/include -lglib-2.0
#include "case.h"
#include <glib.h>

static NOINLINE void forget(void) {
    GList *names = NULL;
    for (int i = 0; i < 5; i++) names = g_list_prepend(names, g_strdup("a name!"));
    ESCAPE(names);
}

int main(void) {
    forget();
    return finish();
}
