#include "storage/objects/original_packing.h"

enum {
    LEVEL = 1, /* level 3 saves a tenth more of a recording, at a third of the speed */
    LEAST_SAVED_SHARE = 16
};

ZSTD_CCtx *original_packer_new(void) {
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    return zstd;
}

bool original_packing_pays(uint64_t plain_size, uint64_t packed_size) {
    return packed_size <= plain_size - plain_size / LEAST_SAVED_SHARE;
}
