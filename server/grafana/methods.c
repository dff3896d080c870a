#include "server/grafana/methods.h"

const QuerierMethod querier_methods[] = {
    {"ProfileTypes", profile_types_request, profile_types_reply, answer_profile_types},
    {"LabelNames", label_names_request, names_reply, answer_label_names},
    {"LabelValues", label_values_request, names_reply, answer_label_values},
    {"Series", series_request, series_reply, answer_series},
    {"SelectSeries", select_series_request, select_series_reply, answer_select_series},
    {"SelectMergeStacktraces", merge_stacktraces_request, flame_graph_reply, answer_flame_graph},
    {"SelectMergeSpanProfile", merge_span_profile_request, flame_graph_reply, answer_flame_graph},
    {"SelectMergeProfile", merge_profile_request, pprof_reply, answer_pprof},
    {0},
};
