/* How an original is compressed, at its upload or later. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

ZSTD_CCtx *original_packer_new(void);

/* Whether the compressed form saves enough room to replace the plain one. */
bool original_packing_pays(uint64_t plain_size, uint64_t packed_size);
