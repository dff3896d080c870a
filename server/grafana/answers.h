/* What the querier's methods answer: labels.c lists, points.c sums over time, stacks.c merges. */
#pragma once

#include "server/grafana/request.h"
#include "server/series/naming.h"
#include "storage/catalog/snapshot.h"

typedef struct {
    const QuerierRequest *request;
    Snapshot *snapshot;
    Namer *namer;
    Deadline *deadline;
} QuerierCall;

/* Appends its reply to `out`, in the wire format. The fields' numbers are named in schema.c. */
typedef bool QuerierAnswer(QuerierCall call, GString *out, GError **error);

QuerierAnswer answer_profile_types, answer_label_names, answer_label_values, answer_series;
QuerierAnswer answer_select_series, answer_flame_graph, answer_pprof;
