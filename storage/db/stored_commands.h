/* Part of the migration to format 2, for use inside storage/ only. Format 1 kept the secrets in
 * recorded commands. */
#pragma once

#include "storage/db/db.h"

/* Masks them. Call it in a transaction. */
void stored_commands_mask(Db *db);
