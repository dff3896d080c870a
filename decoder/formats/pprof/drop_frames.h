/* A profile's drop_frames and keep_frames, matched as `go tool pprof` matches them. */
#pragma once

#include "decoder/formats/common/span.h"

typedef struct {
    GRegex *drop, *keep; /* NULL where the profile has no usable pattern */
} DropFrames;

DropFrames drop_frames_new(Text drop, Text keep);
void drop_frames_clear(DropFrames *patterns);

/* `name` is valid UTF-8. pprof derives one that is missing or equal to the system name from the
 * latter, and then leaves out template arguments too: for that, set `is_derived`. */
bool drop_frames_match(const DropFrames *patterns, const char *name, bool is_derived);
