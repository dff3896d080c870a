/* What can be said of any finished profile: how much of it has names, and how much whole stacks. */
#pragma once

#include "decoder/model/health/warnings.h"

/* Counts each module's samples, and warns of missing symbols and cut stacks. `named_here` says that
 * the input holds addresses, so that a symbol file can help. */
void profile_check_health(Profile *profile, bool named_here);
