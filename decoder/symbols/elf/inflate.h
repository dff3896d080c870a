/* Inflates compressed debug sections, which is most of the cost of inlines. */
#pragma once

#include "decoder/base/cursor.h"

typedef enum {
    PACKED_WITH_ZLIB = 1, /* as ELF numbers them */
    PACKED_WITH_ZSTD = 2,
} PackingMethod;

typedef struct {
    uint32_t method; /* PackingMethod, if the file is sound */
    Cursor bytes;
    uint64_t size; /* once inflated */
} Packed;

/* Zero it to start. Clear it before any file whose section it expects is closed. */
typedef struct {
    GHashTable *expected; /* by the start of their packed bytes */
    uint64_t expected_size;
} Inflater;

void inflater_clear(Inflater *inflater);

/* Lets another core start on a section, unless that would hold too much memory. */
void inflater_expect(Inflater *inflater, const Packed *packed);

/* `packed->size` bytes for the caller to free. NULL if they are damaged or do not fit in memory.
 * `inflater` may be NULL. */
uint8_t *inflate_to_memory(Inflater *inflater, const Packed *packed);
