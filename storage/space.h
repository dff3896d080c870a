/* Room on the disk, for storage/ only.
 *
 * Deleting a row takes room before it gives any, so a file called `reserve` holds some back. Writes
 * that add data need it in place; the others are given its room when the disk is full. */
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

/* These are for the holder of the writer's lock. */
bool space_hold_reserve(Store *store, GError **error);
void space_release_reserve(Store *store);
bool space_is_short(const Store *store);
