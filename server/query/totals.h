/* Self and total weights by function, module or line. They come from a walk of each profile's own
 * stacks, which is quicker than merging those into a tree, and takes none of its memory. */
#pragma once

#include "server/query/calls.h"
#include "server/query/top_rows.h"

/* Fills a zeroed `top`, in no order. With `by_family`, rows are named as function_family does. */
bool totals_add_up(Top *top, Selection *selection, const Query *query, TreeKey key, bool by_family,
                   GError **error);
