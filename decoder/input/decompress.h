/* Whole files compressed with gzip, zstd, xz or bzip2. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/input/window.h"

/* Shared by every layer of one input. */
typedef struct {
    uint64_t limit; /* on the bytes that are decompressed, and on those that are unpacked */
    uint64_t decompressed, unpacked;
    bool cut; /* some layer ended early, and gave what it had */
} Unpacking;

bool is_compressed(Cursor head);

/* A stream of what `input` holds, which must start as is_compressed wants. Borrows its arguments.
 */
Source *decompress(Window *input, Unpacking *unpacking, GError **error);

/* Fails, naming the limit, if `size` is past it. */
bool check_expanded(uint64_t size, uint64_t limit, GError **error);
