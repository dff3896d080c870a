/* How the readers of JSON report a file that is cut short or empty. `what` names the format. */
#pragma once

#include "decoder/model/profile.h"

/* Fails because the file lacks `part`, without which no sample can be used. */
bool json_fail_without(const char *what, const char *part, bool is_cut, GError **error);

/* Names the events, and warns if the file was cut. Fails, with `advice`, if it has no samples. */
bool json_finish(Profile *profile, const char *what, bool is_cut, const char *advice,
                 GError **error);
