/* The rows that are derived from an original, for storage/ only. Call these in a transaction. */
#pragma once

#include "storage/catalog/decoded.h"
#include "storage/db/db.h"

void derived_insert(Db *db, SqlValue key, const Decoded *decoded);
void derived_delete(Db *db, SqlValue key);

/* Whether the symbol store has changed, since the decode began, for a build-id that it asked for.
 */
bool decoded_is_stale(const Decoded *decoded);

static inline SqlValue sql_name(const Profile *profile, Name name) {
    return sql_text(profile_text(profile, name));
}
