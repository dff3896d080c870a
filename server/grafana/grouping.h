/* A scope's weight over time, with a line for each combination of some keys' values. A key is a
 * label of the series that have it, and a tag of the others. That, and points that suit Grafana's
 * rates, set it apart from server/series/lines.h. */
#pragma once

#include "server/grafana/scope.h"

typedef struct {
    char *const *keys;
    bool labels_only; /* no key is looked for in the tags */

    /* The request's range is `buckets` steps. Without a step, all of it is one point. */
    int64_t step;
    uint32_t buckets;
    bool for_average; /* a point is a sum and a divisor: per slice or, for a level, per series */
} GroupingOptions;

typedef struct {
    double sum, divisor;
    bool exists; /* some series of the line reported then */
} Point;

typedef struct {
    char **values; /* of the keys; empty where one is absent */
    Point *points;
    double total; /* for the caller's use */
} GroupLine;

typedef Vec(GroupLine) Grouping;

/* Appends them in the order of their values.  */
bool grouping_build(Grouping *lines, Scope *scope, GroupingOptions options, GError **error);
void grouping_clear(Grouping *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grouping, grouping_clear)

/* Appends the line's labels to a Series or Labels message. */
void line_put_labels(GString *out, const GroupLine *line, char *const *keys);
