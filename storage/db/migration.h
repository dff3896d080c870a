#pragma once

#include "storage/db/db.h"

/* Sets up the writing connection and brings the database to this release's format. Refuses one
 * from a later release. */
bool db_migrate(Db *db, GError **error);
