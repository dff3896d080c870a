/* Making good what damage.h describes, when the same bytes are sent again. For storage/ only. */
#pragma once

#include "storage/objects/files.h"

/* Notes that an original with this checksum is missing, so that other uploads need not look. */
void store_await_original(Store *store, uint64_t checksum);

/* Gives originals/`id` to each profile that is missing an original of that size and checksum. */
void store_repair_originals(Store *store, const ProfileId *id, uint64_t size, uint64_t checksum);

/* For a file that has just been put in files/. If the database already names it, queues a refresh
 * of the profiles that went without it. */
void store_end_file_repair(Store *store, const FileHash *hash);
