#pragma once

#include <glib.h>
#include <stdint.h>

/* Sets `out` to where a memory access was served, from its sample's data source: "L1", "LFB",
 * "remote RAM", "L3 miss" where only a miss is known, or "unknown". */
void memory_level_name(uint64_t data_source, GString *out);
