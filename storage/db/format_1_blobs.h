/* Reading the blobs of format 1, for its migration only. Each gives NULL for a damaged blob. */
#pragma once

#include "decoder/model/chunk.h"

/* A profile or an outline, checked as profile_unpack checks. */
Profile *format_1_read_profile(GBytes *blob);

/* These give the same content in today's form. `profile` may be an outline. */
GBytes *format_1_convert_chunk(GBytes *blob, const Profile *profile);
GBytes *format_1_convert_first_view(GBytes *blob);
