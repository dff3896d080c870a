/* Names the callers that account for a change. */
#pragma once

#include "server/stats/path_tree.h"

/* Gives the causes, and sets `cause` in `tests->self`. A caller is one if
 * - its inclusive weight changed by more than the findings beneath it explain;
 * - several findings beneath it cover most of it; or
 * - a function that others call too changed only under it. */
Changes find_causes(const PathTree *tree, Tests *tests, unsigned runs);

/* Marks in `changed` the functions that are mostly beneath this caller. */
void mark_functions_under(const PathTree *tree, const Tests *tests, uint32_t caller, bool *changed);
