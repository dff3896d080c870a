/* One profile of a push, in a format that an upload takes. */
#pragma once

#include "decoder/push/envelope.h"

enum {
    NANOSECONDS_PER_MS = 1000000
};

/* As decode(), but the profile may be empty and may not be cut short: a slice cannot be replaced,
 * so sending the whole of it later would count its first part twice. */
Profile *sent_profile_decode(Source *source, DecodeOptions options, GError **error);
Profile *sent_profile_decode_bytes(Cursor bytes, DecodeOptions options, GError **error);

/* Fails with the warning of this code, if the profile has one. */
bool sent_profile_refuse_warning(const Profile *profile, const char *code, GError **error);

/* Its own start and length. */
SliceHead sent_profile_head(const Profile *profile);

/* Whether it is a snapshot: a pprof or jemalloc profile that covers no span of time. Unless its
 * sender says otherwise, its counters then run from the start of the process. */
bool sent_profile_is_snapshot(const Profile *profile);

/* Continues a digest, which starts at 0. It is the same in every process. */
uint64_t digest_add(uint64_t digest, const void *data, size_t size);
