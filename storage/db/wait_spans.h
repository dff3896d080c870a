/* Part of the migration to format 2, for use inside storage/ only. In format 1 a profile's span of
 * time covers just one end of each wait. */
#pragma once

#include "storage/db/db.h"

/* Makes the span and the duration of each profile cover its waits, without its original. Call it
 * in a transaction. A profile that cannot be read is left as it is. */
void wait_spans_migrate(Db *db);
