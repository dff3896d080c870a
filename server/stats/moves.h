/* Recognises weight that left one function for another, as after a rename or inlining. */
#pragma once

#include "server/stats/path_tree.h"

/* Gives such functions the verdict VERDICT_MOVED in `tests->self`. If more changed than moved, the
 * function keeps its verdict, and its `change` becomes the rest. */
void find_moves(const PathTree *tree, Tests *tests, unsigned runs);
