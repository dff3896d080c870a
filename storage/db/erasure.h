/* Erasing the deleted text that an older format left in the database. */
#pragma once

#include "storage/db/writer.h"

/* Rewrites the database if that is still to be done and the disk has the room. Call it at start,
 * before other threads run. */
void erase_old_text(Writer *writer, const DataFolder *folder);
