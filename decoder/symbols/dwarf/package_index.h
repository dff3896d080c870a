/* A .dwp package's .debug_cu_index: which part of each section belongs to which unit. */
#pragma once

#include "decoder/symbols/dwarf/file.h"

/* Narrows a .dwp package's `sections` to one unit's parts, using its .debug_cu_index. Reads version
 * 5 and GNU's version 2. False if the unit is not listed, or the index is damaged. */
bool package_index_narrow(Cursor index, uint64_t dwo_id, Cursor sections[DEBUG_SECTION_COUNT]);
