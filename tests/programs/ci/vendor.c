#include "vendor.h"

#include "case.h"

void *vendor_alloc(size_t size) {
    return malloc(size);
}

static NOINLINE void load_tables(void) {
    ESCAPE(vendor_alloc(40));
}

void vendor_open(void) {
    load_tables();
}

void vendor_each(void (*callback)(void)) {
    callback();
    BARRIER();
}
