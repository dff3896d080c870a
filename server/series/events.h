/* Which of the matching series a query reads: those of one event, in one unit. */
#pragma once

#include "storage/series/series.h"

/* One of the series of `event`, or with NULL of the default event. Where senders differ in its
 * unit, that is `unit` if any has it, and otherwise the latest sender's. NULL if there is none. */
const Series *series_of_event(const SeriesList *list, const char *event, const char *unit);

/* Fails with the events that there are. */
bool refuse_series_event(const SeriesList *list, const char *parameter, const char *event,
                         GError **error);
