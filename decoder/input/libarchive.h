/* Feeds libarchive from a window, for input/ only. */
#pragma once

#include <archive.h>

#include "decoder/input/unpacking.h"
#include "decoder/input/window.h"

typedef struct archive LibArchive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibArchive, archive_read_free)

/* Before calling this, enable only the expected filter or format. libarchive's own detection
 * mistakes some text for archives, and can run other programs. */
bool libarchive_open(LibArchive *archive, Window *input);

/* Call after libarchive fails. Returns true and sets `cut` if the input was merely truncated;
 * otherwise sets the error. */
bool libarchive_ended_early(LibArchive *archive, Window *input, Unpacking *unpacking,
                            GError **error);
