#pragma once

#include <stdint.h>

typedef struct {
    char text[48];
} Amount;

/* A weight for people: "1.90 s", "4.00 KiB", "1,899". */
Amount amount_of(uint64_t value, const char *unit);
