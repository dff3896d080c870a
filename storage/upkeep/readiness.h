/* Whether the database and the object store answer. */
#pragma once

#include "storage/catalog/catalog.h"

typedef enum {
    STORES_ANSWER,
    DATABASE_IS_AWAY,
    OBJECTS_ARE_AWAY,
} Readiness;

/* Requests to a bucket cost money, so one caller at a time asks it, at most once a second, and the
 * others get its last answer. Each change is logged, with its cause. */
Readiness store_readiness(Store *store);
