/* The third step of a query: which of a profile's samples count. For query/ only. */
#pragma once

#include "server/query/query.h"

/* What the query's patterns say of a function's name. */
enum {
    MARK_FOCUS = 1,
    MARK_IGNORE = 2,
    MARK_HIDE = 4
};

/* Lasts for one query, so that each distinct name is matched once. */
typedef struct Filter Filter;

Filter *filter_new(const Query *query);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* Completes a slice that has its profile, event and selection. What it points to is good until the
 * next call. */
bool filter_apply(Filter *filter, Slice *slice, GError **error);
