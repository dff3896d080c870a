/* Whether the archive is a team's, and whose each profile is. */
#pragma once

#include "storage/catalog/catalog.h"

/* Whether the folder, or the one that it is a backup of, has been served in team mode. */
bool store_is_team(Store *store, bool *is_team, GError **error);

/* Does nothing if the folder is already so. Making it personal removes its admin token. */
bool store_set_team(Store *store, bool is_team, GError **error);

/* ERROR_FORBIDDEN unless the token of this name sent the profile. NULL stands for the callers
 * without a token, who cannot be told apart; what came before team mode is not theirs. */
bool store_check_uploader(Store *store, const char *id, const char *name, GError **error);
