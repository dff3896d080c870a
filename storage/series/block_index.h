/* What a block holds, and where. A block is one immutable object:
 *
 *     pages        blobs; each holds the entries of some rows (entries.h)
 *     dictionary   a packed profile, whose tallies are the entries' keys
 *     index        a blob with the tables below
 *     4 bytes      the index's size, little-endian
 *
 * Rows are in the order of their event, their span (tier_sum_span), their label set and their
 * start. A sum follows the rows that it adds up. */
#pragma once

#include <stdbool.h>

#include "storage/series/reported.h"
#include "storage/series/tiers.h"

/* One series' slice, or its slices within one step, or a sum of such rows. */
typedef struct {
    uint32_t label_set, event; /* their keys in the catalog */
    int64_t start;
    uint64_t length; /* of its slices together */
    uint32_t slices;
    uint32_t members; /* of a sum; otherwise 0 */

    /* A level's slice has its value as its weight, and starts and ends on whole seconds within its
     * hour. A level's other rows have the sum of value × seconds. */
    bool is_level;
    uint64_t samples, weight;
    uint32_t first_span, span_count; /* when a level was reported; only in roll-ups */

    uint32_t page;
    uint32_t gaps_at, gaps_size, values_at, values_size; /* within the page's two streams */
} BlockRow;

typedef struct {
    uint64_t offset;
    uint32_t size;
    uint32_t gaps_size; /* expanded; the values follow */
} BlockPage;

typedef struct {
    Vec(BlockRow) rows;
    Vec(BlockPage) pages;
    Vec(ReportedSpan) spans;
    uint64_t dictionary_offset;
    uint32_t dictionary_size, key_count;
} BlockIndex;

enum {
    BLOCK_TRAILER_SIZE = 4,
    MAX_BLOCK_BLOB = 1 << 28, /* expanded */
};

/* Times are below this, so that sums of two cannot overflow. It is in the year 10889. */
#define END_OF_TIME (INT64_C(1) << 48)

GBytes *block_index_pack(const BlockIndex *index);

/* Trusts nothing. `index` starts zeroed, and must be cleared whatever the result. */
bool block_index_unpack(GBytes *packed, BlockIndex *index, GError **error);

void block_index_clear(BlockIndex *index);

/* When a slice of a level was reported. */
static inline ReportedSpan span_of_slice(const BlockRow *row) {
    return (ReportedSpan){row->start / SECOND_MS, (row->start + (int64_t)row->length) / SECOND_MS};
}
