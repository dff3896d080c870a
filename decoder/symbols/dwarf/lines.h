#pragma once

#include "decoder/symbols/dwarf/line_table.h"
#include "decoder/symbols/dwarf/probe.h"

/* Runs the table's program, and sets the `file` and `line` of each probe that a row covers. */
void line_table_find_lines(const LineTable *table, Probes probes);
