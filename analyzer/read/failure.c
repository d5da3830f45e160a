#include "read/failure.h"

#include <errno.h>

static GQuark failure_domain(void) {
    return g_quark_from_static_string("leaksweep");
}

bool failure_set(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(failure_domain(), 0, format, arguments));
    va_end(arguments);
    return false;
}

bool failure_from_errno(GError **error, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *subject = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, failure_domain(), number, "%s: %s", subject, strerror(number));
    return false;
}
