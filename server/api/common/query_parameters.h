/* Reads the parameters that queries share. A `prefix`, such as "base.", goes before each name. */
#pragma once

#include "server/api/common/app.h"
#include "server/query/query.h"
#include "storage/catalog/selecting.h"

/* Fills the filter's ids, matches and times; clear it whatever the result. */
bool read_selection(Request *request, const char *prefix, Snapshot *snapshot, const Query *query,
                    ProfileFilter *filter, GError **error);
void selection_clear(ProfileFilter *filter);

/* Whether a `match` has a regular expression. */
bool selection_has_pattern(Request *request);

/* A query, and what it points to. It may outlive the request. */
typedef struct {
    Query query;
    char *event;
    Pattern *focus, *ignore, *hide;
} OwnedQuery;

/* Adds the event, the sample filters and the transforms. A prefixed event or filter overrides
 * the plain one; transforms have no prefix. */
bool read_query(Request *request, const char *prefix, OwnedQuery *owned, GError **error);
void owned_query_clear(OwnedQuery *owned);
