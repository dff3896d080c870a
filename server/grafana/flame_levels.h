/* A flame graph as Pyroscope's FlameGraph message. Each level has four numbers for each bar, from
 * left to right: the gap after the bar before it, its total, its self, and the index of its name.
 * A bar's children start after its self. What was pruned below a bar is its last child, "other". */
#pragma once

#include "server/query/flame.h"

void flame_put_levels(GString *out, unsigned field, const Flame *flame);
