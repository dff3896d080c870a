/* What goes by age. Each function does one short transaction, if any is needed. */
#pragma once

#include "storage/store.h"

/* Each takes the oldest unpinned profile that was uploaded more than `seconds` ago, and gives its
 * id, which is empty if there is none. */
bool store_expire_profile(Store *store, uint64_t seconds, ProfileId *id, GError **error);

/* The profile stays, with its attached source files, and lets go of what only refreshes need. */
bool store_expire_original(Store *store, uint64_t seconds, ProfileId *id, GError **error);

/* Removes some of the symbol store's files that were last sent 30 days ago and that no profile
 * uses. Younger ones stay, since builds often upload symbols before any recording exists. */
bool store_expire_symbols(Store *store, unsigned *count, GError **error);
