#include "decoder/input/unpacking.h"

#include "decoder/base/error.h"

bool check_expanded(uint64_t size, uint64_t limit, GError **error) {
    if (size <= limit)
        return true;
    g_autofree char *text = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
    return fail(error, ERROR_TOO_LARGE, "the input expands to more than %s (" EXPANSION_OPTION ")",
                text);
}
