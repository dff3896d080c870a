/* What a module lacks, and the shell command that supplies it from the machine that recorded it.
 * `module` has a path, kind, has_executable and perhaps a build_id, as the archive describes it.
 *
 * A command names a file only where the recording shows that it existed. Otherwise it looks for the
 * file, or takes it from the variable FILE, and says what to do if there is none. */
#pragma once

#include "server/api/api.h"

/* Makes that command the warning's `fix`, and adds to its message what the command needs. */
void supply_fix_warning(const Request *request, const char *profile_id, const json_t *module,
                        json_t *warning);

/* Gives the module its `needs`, and that command as its `fix`. */
void supply_advise(const Request *request, const char *profile_id, json_t *module);
