/* Restores lost objects (damage.h) when the same bytes are sent again. For storage/ only. */
#pragma once

#include "storage/catalog/catalog.h"
#include "storage/objects/file_hash.h"

/* Notes the checksum of an original that was found missing, for every server. The list spares other
 * uploads a search of the profiles. Call it outside a write transaction. */
void lost_originals_add(Store *store, uint64_t checksum);
bool lost_originals_contain(Store *store, uint64_t checksum);

/* Copies the plain original of `id` to each profile that has lost one of that size and checksum. */
void repair_originals(Store *store, const ProfileId *id, uint64_t size, uint64_t checksum);

/* For a file that has just been stored (`is_new`) or found intact. If it was missing, queues a
 * refresh of the profiles that went without it. */
bool repair_file_users(Store *store, const FileHash *hash, bool is_new, GError **error);
