/* Feeds libarchive from a window, for input/ only. */
#pragma once

#include <archive.h>

#include "decoder/input/decompress.h"

typedef struct archive LibArchive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibArchive, archive_read_free)

/* Enable the one filter or format that is expected first: libarchive's own guessing takes some
 * text for archives, and can run other programs. */
bool libarchive_open(LibArchive *archive, Window *input);

/* After a failure. True, with `cut` set, if the input simply ended; otherwise it is an error. */
bool libarchive_ended_early(LibArchive *archive, Window *input, Unpacking *unpacking,
                            GError **error);
