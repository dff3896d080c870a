#pragma once

#include <jansson.h>

#include "storage/store.h"

/* What decoder/model/module_facts.h describes, for one module of a stored profile. NULL if there
 * are none. The caller owns the result. */
json_t *store_module_facts(Store *store, const char *id, const char *path);
