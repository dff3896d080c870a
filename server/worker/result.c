#include "server/worker/result.h"

#include "decoder/base/error.h"
#include "decoder/model/compress.h"
#include "decoder/model/pack.h"
#include "server/export/flame_json.h"
#include "server/worker/precompute.h"
#include "storage/catalog/row_limits.h"

enum {
    MEMORY_PER_PACKED_BYTE = 16 /* at worst: an empty name is one byte, and its entry sixteen */
};

static bool fail_unusable(GError **error, const char *cause) {
    return fail(error, ERROR_DECODER_FAILED, "the decoder's result is unusable: %s", cause);
}

static Profile *unpack(GBytes *packed, uint64_t max_memory, GError **error) {
    if (blob_expanded_size(packed) > max_memory / MEMORY_PER_PACKED_BYTE) {
        g_autofree char *memory = g_format_size_full(max_memory, G_FORMAT_SIZE_IEC_UNITS);
        error_set(error, ERROR_TOO_LARGE,
                  "the decoded profile needs more than %s of memory (--worker-memory)", memory);
        return NULL;
    }
    g_autoptr(GError) fault = NULL;
    Profile *profile = profile_unpack(packed, &fault);
    if (!profile)
        fail_unusable(error, fault->message);
    return profile;
}

bool result_take_profile(Decoded *decoded, GBytes *body, uint64_t max_memory, GError **error) {
    if (decoded->packed)
        return false;
    decoded->packed = g_bytes_ref(body);
    decoded->profile = unpack(body, max_memory, error);
    return decoded->profile && check_row_limits(decoded->profile, error);
}

static bool is_outline_of(const Profile *outline, const Profile *profile) {
    if (outline->events.count != profile->events.count ||
        outline->threads.count != profile->threads.count ||
        outline->merged_tallies.count != profile->tallies.count)
        return false;
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (outline->events.at[i].samples != profile->events.at[i].samples ||
            outline->events.at[i].weight != profile->events.at[i].weight)
            return false;
    return true;
}

bool result_take_outline(Decoded *decoded, GBytes *body, uint64_t max_memory, GError **error) {
    if (!decoded->profile || decoded->outline)
        return false;
    decoded->outline = g_bytes_ref(body);
    g_autoptr(Profile) outline = unpack(body, max_memory, error);
    return outline && (is_outline_of(outline, decoded->profile) ||
                       fail_unusable(error, "its outline is of another profile"));
}

bool result_take_totals(Decoded *decoded, GBytes *body, GError **error) {
    if (!decoded->profile || decoded->totals)
        return false;
    g_autoptr(FunctionTotals) totals = function_totals_unpack(body, decoded->profile);
    if (!totals)
        return fail_unusable(error, "its totals are of another profile");
    if (totals->row_count > MAX_FUNCTION_TOTALS)
        return refuse_function_totals(decoded->profile, error);
    decoded->hottest = totals->hottest;
    decoded->totals = g_bytes_ref(body);
    return true;
}

/* The server only ever passes the text on, so it is not parsed. */
bool result_take_first_view(Decoded *decoded, GBytes *body, GError **error) {
    if (!decoded->totals || !g_bytes_get_size(body))
        return decoded->totals != NULL;
    g_autoptr(GString) text =
        blob_expanded_size(body) <= MAX_FIRST_VIEW_SIZE ? flame_unpack_json(body) : NULL;
    if (!text || !g_utf8_validate_len(text->str, text->len, NULL))
        return fail_unusable(error, "its flame graph is damaged");
    decoded->first_view = g_bytes_ref(body);
    return true;
}
