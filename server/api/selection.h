/* The parameters that queries share, turned into the pipeline's input. */
#pragma once

#include "server/api/api.h"
#include "server/query/query.h"

typedef struct {
    Selection selection;
    Query query;
    Snapshot *snapshot;
    ProfileRefs refs;

    char *event; /* the query's */
    Profile *loaded;
    unsigned loaded_index;
} Selected;

/* Both refuse any parameter that has not been read, so read the route's own first. */

/* Only the first step of a query: up to `limit` profiles, listed after `after` if it is given. */
Selected *select_page(Request *request, const ProfileRef *after, unsigned limit, GError **error);

/* Every step but the rendering. */
Selected *select_for_query(Request *request, GError **error);

void selected_free(Selected *selected);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selected, selected_free)
