/* Erasing the deleted text that an older format left in the database, for storage/ only. */
#pragma once

#include "storage/store.h"

/* At start. Rewrites the database if that is still to be done and the disk has the room. */
void store_erase_old_text(Store *store);
