/* Brings the objects and the database into step at start, for storage/ only. They differ after a
 * crash, after an older database has been put back, and in a backup of a damaged archive. */
#pragma once

#include "storage/catalog/catalog.h"

/* Finishes removals, sets aside the objects that the database does not know, and logs those that
 * are missing. Only for a server that has the archive to itself. */
bool recovery_run(Store *store, GError **error);
