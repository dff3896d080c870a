#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* False if the data source is "not available", as in a sample that is not a memory access. */
bool data_source_is_known(uint64_t data_source);

/* Sets `out` to where a memory access was served, from its sample's data source: "L1", "LFB",
 * "remote RAM", "L3 miss" where only a miss is known, or "unknown". */
void memory_level_name(uint64_t data_source, GString *out);
