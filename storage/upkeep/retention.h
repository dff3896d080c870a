/* Deletion by age. Each function does one short transaction, if any is needed. */
#pragma once

#include "decoder/base/text.h"
#include "storage/catalog/catalog.h"

/* Each takes the oldest unpinned profile that was uploaded more than `seconds` ago, and gives its
 * id, which is empty if there is none. */
bool store_expire_profile(Store *store, uint64_t seconds, ProfileId *id, GError **error);

/* The profile stays, with its attached source files, and drops the files that only refreshes need.
 */
bool store_expire_original(Store *store, uint64_t seconds, ProfileId *id, GError **error);

/* Removes some of the symbol store's files that no profile with an original uses, and that were
 * last sent or used more than `seconds` ago. It goes by build-id, from `from` on. Gives their rows,
 * with build_id, kind and name; NULL on failure. */
json_t *store_expire_symbols(Store *store, uint64_t seconds, const char *from, GError **error);
