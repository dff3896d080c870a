/* A profile without its addresses and lines. Stacks that differ only in those become one, which
 * leaves a fraction of the rows, and most queries ask for nothing finer than functions. */
#pragma once

#include "decoder/model/profile.h"

typedef enum {
    DETAIL_FUNCTIONS, /* an outline will do */
    DETAIL_LINES,
} Detail;

/* Each frame keeps the lowest of the lines that it stands for. Functions, threads, events and tag
 * sets keep their indices, and the profile's sample chunks serve the outline too. Its stacks are in
 * depth-first order. It has no warnings, labels or source checksums, and its functions have only a
 * name and a module. */
Profile *profile_outline(const Profile *profile);
