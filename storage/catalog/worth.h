/* Whether a refresh may replace a profile, for storage/ only. */
#pragma once

#include "storage/catalog/refreshes.h"
#include "storage/db/db.h"

/* What the stored profile has, for worth_check. The caller owns it. */
json_t *worth_of(Db *db, SqlValue key);

/* Once the new result is in the old one's place: sets the sticky error if it is worse. */
void worth_check(Db *db, const json_t *before, const Refresh *refresh, const Decoded *decoded);
