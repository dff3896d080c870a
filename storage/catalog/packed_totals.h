/* The table `function_totals`, for storage/ only. An event's totals are in the order of their
 * functions' keys, and cut into rows of about a hundred. A row's `packed` has three varints for
 * each: the key less the one before (or 0), the self weight, and the rest of the total. */
#pragma once

#include "decoder/base/cursor.h"
#include "storage/db/cursor.h"

typedef struct {
    uint64_t function; /* its key */
    uint64_t self, total;
} StoredTotal;

/* `totals` are in that order. Of several with one key, only the first is stored. */
void packed_totals_insert(Db *db, SqlValue profile, uint32_t event, const StoredTotal *totals,
                          size_t count);

/* The `first_function` of the only row of a profile's event that can have this function. */
#define ROW_WITH_FUNCTION(profile, event, function)                                                \
    "(SELECT max(first_function) FROM function_totals AS earlier WHERE earlier.profile = " profile \
    " AND earlier.event = " event " AND earlier.first_function <= " function ")"

/* Steps through the totals of one row. */
typedef struct {
    GBytes *packed;
    Cursor in;
    StoredTotal current;
} PackedTotals;

PackedTotals packed_totals_in(const DbCursor *row, int column);

static inline bool packed_totals_next(PackedTotals *totals) {
    totals->current.function += cursor_varint(&totals->in);
    totals->current.self = cursor_varint(&totals->in);
    totals->current.total = totals->current.self + cursor_varint(&totals->in);
    return !totals->in.failed;
}

void packed_totals_clear(PackedTotals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackedTotals, packed_totals_clear)

/* How often each key below `size` is in the statement's one column, for the caller to free. */
uint32_t *packed_totals_count(Db *db, Sql sql, size_t size);
