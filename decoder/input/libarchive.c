#include "decoder/input/libarchive.h"

#include "decoder/base/error.h"

static la_ssize_t supply(G_GNUC_UNUSED LibArchive *archive, void *context, const void **block) {
    Window *input = context;
    if (!window_has(input, 1))
        return input->error ? -1 : 0;
    size_t size = window_size(input);
    *block = input->at;
    input->at = input->end;
    return (la_ssize_t)size;
}

bool libarchive_open(LibArchive *archive, Window *input) {
    return archive_read_open(archive, input, NULL, supply, NULL) == ARCHIVE_OK;
}

bool libarchive_ended_early(LibArchive *archive, Window *input, Unpacking *unpacking,
                            GError **error) {
    if (!window_check(input, error))
        return false;
    const char *cause = archive_error_string(archive);
    /* libarchive has one code for every error, so only its message distinguishes truncation from
     * damage. For a zip member, the message holds zlib's code for needing more input. */
    bool ran_out = cause && (strcasestr(cause, "truncated") || strstr(cause, "No progress") ||
                             g_str_has_suffix(cause, "failed (-5)"));
    if (!ran_out || window_has(input, 1))
        return fail(error, ERROR_MALFORMED,
                    "the compressed file or archive is damaged (%s); make it again",
                    cause ? cause : "no cause given");
    unpacking->cut = true;
    return true;
}
