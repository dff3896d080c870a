#pragma once

#include "server/query/query.h"

typedef struct {
    char text[48];
} Amount;

/* A weight for people: "1.90 s", "4.10 kB", "1,899". */
Amount amount_of(uint64_t value, const char *unit);

/* "cpu-clock: 1.90 s in 1,899 samples of 2 profiles", for the caller to free. */
char *describe_coverage(const Coverage *coverage);
