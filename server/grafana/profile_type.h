/* Pyroscope's names for events: KIND:SAMPLE_TYPE:UNIT:PERIOD_TYPE:PERIOD_UNIT. */
#pragma once

#include "storage/series/series.h"

/* Different events have different ids. The caller frees the result. */
char *profile_type_of(const Series *series);

/* The id as profile_type_of gives it, where Pyroscope has several for one event. */
const char *profile_type_in_usual_form(const char *id);
