/* The series that a request selects. A matcher does not say whether its key is a label or a tag,
 * and that may differ between series. So they are put in subsets, each of one event and with one
 * filter on tags. Most requests have one subset for each event. */
#pragma once

#include "server/grafana/request.h"
#include "server/series/selection.h"

#define SERVICE_KEY "service_name"
#define TYPE_KEY "__profile_type__"

typedef struct {
    Query query; /* its matches of tags are borrowed from the request */
    SeriesSelection *series;
} Subset;

typedef struct {
    const QuerierRequest *request;
    Deadline *deadline;
    SeriesList listed;
    Vec(char *) type_ids;
    IndexMap type_of_event;
    Vec(Subset *) subsets; /* none is empty, or divided yet */
} Scope;

/* The request and the snapshot must outlive the result. */
Scope *scope_new(const QuerierRequest *request, Snapshot *snapshot, Namer *namer,
                 Deadline *deadline, GError **error);
void scope_free(Scope *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

const char *scope_profile_type(const Scope *self, const Series *series);

/* The value of a series' label by the name that a request gives it, or NULL. The caller frees it.
 */
char *scope_label(const Scope *self, const Series *series, const char *name);
