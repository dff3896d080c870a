/* Whole files compressed with gzip, zstd, xz or bzip2. */
#pragma once

#include "decoder/base/cursor.h"
#include "decoder/input/window.h"

/* The limit and totals that all the layers of one input share. */
typedef struct {
    uint64_t limit; /* applies to `decompressed` and to `unpacked` separately */
    uint64_t decompressed, unpacked;
    bool cut; /* some layer was truncated, and returned the bytes that it had */
} Unpacking;

bool is_compressed(Cursor head);

/* A source of the decompressed bytes. is_compressed must accept the start of `input`. Borrows its
 * arguments. */
Source *decompress(Window *input, Unpacking *unpacking, GError **error);

/* Fails, naming the limit, if `size` is past it. */
bool check_expanded(uint64_t size, uint64_t limit, GError **error);
