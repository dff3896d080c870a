/* Bringing the files and the database into step at start, for storage/ only. They differ after a
 * crash, after an older database has been put back, and in a backup of a damaged archive. */
#pragma once

#include "storage/store.h"

/* Before the database is opened: sets its log aside if that belongs to another database. */
bool recovery_check_log(Store *store, GError **error);

/* Finishes deletions, sets aside what the database does not know, logs what it names in vain, and
 * counts the rest towards the limit. */
bool recovery_sweep(Store *store, GError **error);
