/* Ending a refresh. Both take it out of the queue, unless it was asked for again meanwhile. */
#pragma once

#include "storage/catalog/decoded.h"
#include "storage/catalog/refreshes.h"

/* Swaps the new result in, in one transaction. If it has fewer samples, names or whole stacks than
 * the old one, and is no correction of it, that stays and this fails. */
bool store_finish_refresh(Store *store, const Refresh *refresh, const Decoded *decoded,
                          GError **error);

/* Leaves the old profile in place, with a warning. */
bool store_fail_refresh(Store *store, const Refresh *refresh, const char *cause, GError **error);
