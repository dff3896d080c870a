/* A profile as one blob: how it leaves the worker and how the archive keeps it. */
#pragma once

#include "decoder/model/profile.h"

enum {
    MAX_PACKED_PROFILE = 1000 * 1000 * 1000 /* SQLite's limit for one value */
};

/* Every location must have its frames. */
GBytes *profile_pack(const Profile *profile);
GBytes *profile_pack_lightly(const Profile *profile); /* as blob_compress_lightly does */

/* Trusts nothing: in the result every index is in range, every string clean and every total equal
 * to its tallies. It is for reading; its rows cannot be added to. */
Profile *profile_unpack(GBytes *packed, GError **error);
