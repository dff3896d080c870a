/* Without --buildid-mmap, perf reads each path's build-id when the recording ends. If the file was
 * replaced by then, that is the successor's id. */
#pragma once

#include "decoder/symbols/search/finder.h"

/* Whether the finder has evidence that the request's `listed_id` is not of the file that ran. */
bool replacement_is_shown(SymbolFinder *finder, const SymbolRequest *request);

/* The name of the marker file with which an uploader reports a replacement. Its content is
 * ignored. */
typedef struct {
    char text[sizeof "replaced--18446744073709551615" + sizeof(BuildId)];
} ReplacementNote;

ReplacementNote replacement_note(const char *listed_id, uint64_t inode);
