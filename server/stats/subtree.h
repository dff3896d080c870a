/* What happened beneath one caller. */
#pragma once

#include "server/stats/path_tree.h"

typedef struct {
    double before, change;
} Part;

/* Sums by column, which are cheap to empty. */
typedef struct {
    Part *of_column;
    bool *is_used;
    Vec(uint32_t) used;
} Parts;

Parts parts_new(uint32_t columns);
void parts_add(Parts *parts, uint32_t column, Part part);
void parts_empty(Parts *parts);
void parts_clear(Parts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

/* Replaces `leaves` with each function's self weight beneath a caller, its own included. */
void subtree_leaves(const PathTree *tree, uint32_t caller, Parts *leaves);

/* The part of a caller's change that was not work which only came from, or went to, another call
 * path: from 0 to 1. `leaves` are the caller's. */
double subtree_net_part(const PathTree *tree, const Tests *tests, uint32_t caller,
                        const Parts *leaves);
