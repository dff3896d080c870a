/* The one error domain of the program. A code says whose fault it is, and so picks the HTTP status;
 * the message names the cause and what to do. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STACKYARD_ERROR (stackyard_error_quark())
GQuark stackyard_error_quark(void);

typedef enum {
    ERROR_INTERNAL,
    ERROR_UNKNOWN_FORMAT,
    ERROR_MALFORMED,
    ERROR_NO_SAMPLES,
    ERROR_ONLY_SYMBOLS,
    ERROR_WRONG_FILE,
    ERROR_TOO_LARGE,
    ERROR_DECODER_FAILED,
    ERROR_BAD_PARAMETER,
    ERROR_BAD_SELECTION,
    ERROR_TOO_COSTLY,
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_BAD_METHOD,
    ERROR_STALLED,
    ERROR_CONFLICT,
    ERROR_CANCELLED,
    ERROR_BUSY,
    ERROR_DISK_FULL,
    ERROR_OVER_LIMIT,
    ERROR_MEDIA_TYPE,
    ERROR_UNIMPLEMENTED,
    ERROR_CODE_COUNT,
} ErrorCode;

void error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds errno's text to the message. A full disk gets its own code. */
void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Both evaluate to false, so that a function can `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)
