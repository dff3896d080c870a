/* The envelope of every packed blob: a version byte, then one zstd frame. */
#pragma once

#include <glib.h>
#include <stdint.h>

GBytes *blob_compress(uint8_t version, const void *data, size_t size);

/* The size that the blob says it expands to; 0 if it does not say. */
uint64_t blob_expanded_size(GBytes *blob);

/* Fails unless the blob has this version, is intact and expands to at most `limit` bytes. */
GBytes *blob_expand(GBytes *blob, uint8_t version, size_t limit, GError **error);
