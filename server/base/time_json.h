#pragma once

#include <jansson.h>
#include <stdint.h>

/* As replies show a time: "2026-01-31T09:30:00Z". JSON null if the year has not four digits. */
json_t *time_to_json(int64_t unix_seconds);
