/* The envelope of every stored blob: a version byte, then zstd frames with checksums. What they
 * expand to, one after the other, is a list of sections (sections.h). */
#pragma once

#include <glib.h>
#include <stdint.h>

GBytes *blob_compress(const void *data, size_t size);

/* The same, faster and larger, for what is kept only briefly. */
GBytes *blob_compress_lightly(const void *data, size_t size);

/* The same, with the first `head_size` bytes in a frame of their own, for blob_expand_head. */
GBytes *blob_compress_with_head(const void *data, size_t size, size_t head_size);

/* The size that the blob says it expands to; 0 if it does not say. */
uint64_t blob_expanded_size(GBytes *blob);

/* Fails unless the blob is intact and expands to at most `limit` bytes. */
GBytes *blob_expand(GBytes *blob, size_t limit, GError **error);

/* The same for its first frame alone. */
GBytes *blob_expand_head(GBytes *blob, size_t limit, GError **error);
