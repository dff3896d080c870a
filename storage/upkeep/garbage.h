/* Giving the room of deleted rows back to the disk, in slices between which others can write. For
 * one thread at a time. */
#pragma once

#include "storage/store.h"
#include "storage/upkeep/pacer.h"

/* Whether anything has been deleted since this was last asked. True at first, as the last server
 * may have stopped halfway. */
bool store_take_garbage_notice(Store *store);

/* Removes the function names that no profile has. It reads every profile's totals. */
bool store_collect_names(Store *store, Pacer *pacer, void *context, GError **error);

/* Whether a change has been made that store_shrink_database has not followed. Until it has, the
 * database and its log hold the text as it was. */
bool store_has_old_text(const Store *store);

/* Cuts off the database's free pages and empties its log. ERROR_BUSY if a reader is in the way. */
bool store_shrink_database(Store *store, Pacer *pacer, void *context, GError **error);

/* After writes on a full disk have used the room that is held back, holds it again if it can. */
void store_retake_reserve(Store *store);
