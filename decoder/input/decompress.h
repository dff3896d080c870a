/* Whole files compressed with gzip, zstd, xz or bzip2. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/input/unpacking.h"
#include "decoder/input/window.h"

bool is_compressed(Cursor head);

/* A source of the decompressed bytes. is_compressed must accept the start of `input`. Borrows its
 * arguments. */
Source *decompress(Window *input, Unpacking *unpacking, GError **error);
