/* What a module lacks, and the shell command that supplies it from the machine that recorded it.
 * `module` has a path, kind, has_executable and perhaps a build_id, as the archive describes it. */
#pragma once

#include "server/api/api.h"

/* For the caller to free. */
char *supply_command(const Request *request, const char *profile_id, const json_t *module);

/* Gives the module its `needs`, and that command as its `fix`. */
void supply_advise(const Request *request, const char *profile_id, json_t *module);
