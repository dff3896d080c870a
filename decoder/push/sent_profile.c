#include "decoder/push/sent_profile.h"

#include <xxhash.h>

#include "decoder/base/error.h"
#include "decoder/decode.h"

bool sent_profile_refuse_warning(const Profile *profile, const char *code, GError **error) {
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        const Warning *warning = &profile->warnings.at[i];
        const char *message = profile_text(profile, warning->message);
        /* What follows the cause says which samples an upload would keep. */
        const char *kept = g_str_has_suffix(message, "kept") ? strrchr(message, ';') : NULL;
        if (g_str_equal(profile_text(profile, warning->code), code))
            return fail(error, ERROR_MALFORMED,
                        "a series takes only whole profiles, so nothing is stored: %.*s; %s",
                        (int)(kept ? (size_t)(kept - message) : strlen(message)), message,
                        profile_text(profile, warning->fix));
    }
    return true;
}

Profile *sent_profile_decode(Source *source, DecodeOptions options, GError **error) {
    options.is_slice = true;
    g_autoptr(Profile) profile = decode(source, &options, error);
    return profile && sent_profile_refuse_warning(profile, "truncated", error)
               ? g_steal_pointer(&profile)
               : NULL;
}

Profile *sent_profile_decode_bytes(Cursor bytes, DecodeOptions options, GError **error) {
    g_autoptr(Source) source = source_from_memory(bytes.at, cursor_left(&bytes));
    return sent_profile_decode(source, options, error);
}

SliceHead sent_profile_head(const Profile *profile) {
    return (SliceHead){
        .start = profile->wall_start / NANOSECONDS_PER_MS,
        .length = (int64_t)((profile->last_time - profile->first_time) / NANOSECONDS_PER_MS)};
}

bool sent_profile_is_snapshot(const Profile *profile) {
    const char *format = profile_text(profile, profile->format);
    return (g_str_equal(format, "pprof") || g_str_equal(format, "jemalloc")) &&
           profile->last_time == profile->first_time;
}

uint64_t digest_add(uint64_t digest, const void *data, size_t size) {
    return XXH3_64bits_withSeed(data, size, digest);
}
