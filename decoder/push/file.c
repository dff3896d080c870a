#include "decoder/push/file.h"

#include "decoder/decode.h"

enum {
    NANOSECONDS_PER_MS = 1000000
};

bool file_push_read(const Envelope *envelope, GError **error) {
    g_autoptr(Profile) profile = decode(envelope->body, envelope->options, error);
    if (!profile)
        return false;
    SliceHead head = {
        .start = profile->wall_start / NANOSECONDS_PER_MS,
        .length = (int64_t)((profile->last_time - profile->first_time) / NANOSECONDS_PER_MS)};
    envelope->slices.take(envelope->slices.context, &head, profile);
    return true;
}
