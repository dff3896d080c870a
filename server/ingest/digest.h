#pragma once

#include "storage/decoded.h"

/* Adds what spares queries the whole profile: its outline, its first view, and each function's
 * totals for each event, which let the archive answer for a function without opening its profiles
 * at all. */
bool digest_profile(Decoded *decoded, GError **error);
