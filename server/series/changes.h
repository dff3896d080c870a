/* Scans series for lasting changes, in equal intervals of their range. */
#pragma once

#include "server/export/changes_json.h"
#include "server/series/selection.h"

/* `matches` are those that made the selection. */
json_t *series_changes_to_json(SeriesSelection *selection, const Matches *matches,
                               const char *base_url, SeriesLinks links, ChangesOptions options,
                               GError **error);
