#pragma once

#include "server/api/api.h"

/* What a module lacks, and the shell command that supplies it from the machine that recorded it. */
typedef struct {
    const char *needs;
    char *command; /* for the caller to free */
} Supply;

/* `module` has a path, kind, has_executable and perhaps a build_id, as the archive describes it. */
Supply supply_for(const Request *request, const char *profile_id, const json_t *module);
