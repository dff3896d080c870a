/* Profiles made by hand, for the code that reads them. */
#pragma once

#include "decoder/model/profile.h"

/* A profile with one event. `lines` are "comm;root;leaf WEIGHT", one sample each. A function is in
 * /bin/app unless it is written "function@/path". */
Profile *profile_of(const char *event, const char *lines);
