/* Opening the database at start. */
#pragma once

#include "storage/db/connections.h"

/* Gives the connection that will do all writing, or NULL. It first sets aside a log that belongs to
 * another database, then migrates, borrowing from the reserve if the disk is full. */
Db *startup_connect(Connections *connections, DataFolder *folder, GError **error);
