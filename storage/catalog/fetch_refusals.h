/* Files that a debuginfod server would not say it has or lacks. Unlike a miss, that says nothing of
 * the file, so the wait does not grow. */
#pragma once

#include "storage/catalog/catalog.h"

/* Puts the next try off by ten minutes. */
bool store_note_refused_fetch(Store *store, const char *build_id, const char *kind, GError **error);

/* Makes them all due, as after a restart that may have brought other credentials. */
bool store_forget_refused_fetches(Store *store, GError **error);
