#pragma once

#include "storage/decoded.h"

/* Adds each function's totals for each event, which let the archive answer for a function without
 * opening its profiles. */
bool totals_compute(Decoded *decoded, GError **error);
