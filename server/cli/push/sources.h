/* The source files that a profile's frames name. */
#pragma once

#include "decoder/model/profile.h"

typedef struct {
    const char *named; /* as the frames give it; borrowed from the profile */
    char *real_path;
} SourceFile;

/* Of SourceFile: the regular files that lie under `folder` once links are resolved, since debug
 * information can name any path. Relative names count from `folder`. The caller frees it. */
GArray *sources_under(const char *folder, const Profile *profile);
