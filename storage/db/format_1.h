/* The pass over the blobs that completes the migration from format 1. It needs no originals.
 *
 * It packs each blob in today's form, masks the secrets that format 1 kept in recorded commands,
 * and widens each profile's span of time to cover both ends of its waits. */
#pragma once

#include "storage/db/db.h"

/* Notes that the pass is due. Call it in the transaction that raises the version: older releases
 * refuse the folder from then on. */
void format_1_begin(Db *db);

/* Runs or resumes the pass, if it is due, in many small transactions. A damaged blob is logged and
 * is no failure. */
bool format_1_finish(Db *db, GError **error);
