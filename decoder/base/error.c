#include "decoder/base/error.h"

#include <errno.h>

GQuark stackyard_error_quark(void) {
    return g_quark_from_static_string("stackyard-error");
}

void error_set(GError **error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(STACKYARD_ERROR, (int)code, format, arguments));
    va_end(arguments);
}

void error_set_errno(GError **error, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(error, cause == ENOSPC || cause == EDQUOT ? ERROR_DISK_FULL : ERROR_INTERNAL,
              "%s: %s", what, g_strerror(cause));
}
