/* Room on the disk, for storage/ only.
 *
 * Deleting a row takes room before it gives any, so a file called `reserve` holds some back. Writes
 * that add data need all of it in place. When the disk is full the others borrow from it, and it is
 * taken again as soon as they end, before another program has the room. */
#pragma once

#include "storage/store.h"

/* Counts `bytes` more towards the limit, or fails with ERROR_DISK_FULL. */
bool space_claim(Store *store, uint64_t bytes, GError **error);

/* Counts a change that is not to be refused. */
void space_count(Store *store, int64_t bytes);

/* Removes a file that was counted. */
void space_unlink(Store *store, int folder, const char *name);

/* Call before writing data outside a transaction. Fails with ERROR_DISK_FULL. */
bool space_check_reserve(Store *store, GError **error);

/* Whether the disk has so many bytes free, and as much again as the reserve holds. */
bool space_has_room(const Store *store, uint64_t bytes);

/* The rest are for the holder of the writer's lock. */

/* If the disk has no room for all of it, holds what it can and fails with ERROR_DISK_FULL. */
bool space_hold_reserve(Store *store, GError **error);

/* Frees enough for a small write, and never more than half of what is held. */
void space_lend_reserve(Store *store);
void space_release_reserve(Store *store);

/* Whether less than half of it is held, so that the rest must be kept for deletions. */
bool space_reserve_is_low(const Store *store);
