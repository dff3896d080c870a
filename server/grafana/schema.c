#include "server/grafana/schema.h"

#include <stddef.h>

#define ONE(type) TYPE_##type, false, NULL
#define MANY(type) TYPE_##type, true, NULL
#define ONE_OF(schema) TYPE_MESSAGE, false, (schema)
#define MANY_OF(schema) TYPE_MESSAGE, true, (schema)

static const FieldSchema unread[] = {{0}};
static const FieldSchema call_site[] = {{1, "name", ONE(STRING)}, {0}};
static const FieldSchema stack_selector[] = {
    {1, "callSite", MANY_OF(call_site)},
    {2, "goPgo", ONE_OF(unread)},
    {3, "frameFilter", ONE_OF(unread)},
    {0},
};

const FieldSchema profile_types_request[] = {{1, "start", ONE(INT64)}, {2, "end", ONE(INT64)}, {0}};
const FieldSchema label_names_request[] = {
    {1, "matchers", MANY(STRING)},
    {2, "start", ONE(INT64)},
    {3, "end", ONE(INT64)},
    {0},
};
const FieldSchema label_values_request[] = {
    {1, "name", ONE(STRING)},
    {2, "matchers", MANY(STRING)},
    {3, "start", ONE(INT64)},
    {4, "end", ONE(INT64)},
    {0},
};
const FieldSchema series_request[] = {
    {1, "matchers", MANY(STRING)},
    {2, "labelNames", MANY(STRING)},
    {3, "start", ONE(INT64)},
    {4, "end", ONE(INT64)},
    {0},
};
const FieldSchema select_series_request[] = {
    {1, "profileTypeID", ONE(STRING)}, {2, "labelSelector", ONE(STRING)},
    {3, "start", ONE(INT64)},          {4, "end", ONE(INT64)},
    {5, "groupBy", MANY(STRING)},      {6, "step", ONE(DOUBLE)},
    {7, "aggregation", ONE(ENUM)},     {8, "stackTraceSelector", ONE_OF(stack_selector)},
    {9, "limit", ONE(INT64)},          {0},
};
const FieldSchema merge_stacktraces_request[] = {
    {1, "profileTypeID", ONE(STRING)},
    {2, "labelSelector", ONE(STRING)},
    {3, "start", ONE(INT64)},
    {4, "end", ONE(INT64)},
    {5, "maxNodes", ONE(INT64)},
    {6, "format", ONE(ENUM)},
    {7, "stackTraceSelector", ONE_OF(stack_selector)},
    {8, "profileIdSelector", MANY(STRING)},
    {10, "traceIdSelector", MANY(STRING)},
    {11, "spanSelector", MANY(STRING)},
    {0},
};
const FieldSchema merge_span_profile_request[] = {
    {1, "profileTypeID", ONE(STRING)},
    {2, "labelSelector", ONE(STRING)},
    {3, "spanSelector", MANY(STRING)},
    {4, "start", ONE(INT64)},
    {5, "end", ONE(INT64)},
    {6, "maxNodes", ONE(INT64)},
    {7, "format", ONE(ENUM)},
    {0},
};
const FieldSchema merge_profile_request[] = {
    {1, "profileTypeID", ONE(STRING)},
    {2, "labelSelector", ONE(STRING)},
    {3, "start", ONE(INT64)},
    {4, "end", ONE(INT64)},
    {6, "stackTraceSelector", ONE_OF(stack_selector)},
    {7, "profileIdSelector", MANY(STRING)},
    {8, "traceIdSelector", MANY(STRING)},
    {0},
};

static const FieldSchema profile_type[] = {
    {1, "ID", ONE(STRING)},
    {2, "name", ONE(STRING)},
    {4, "sampleType", ONE(STRING)},
    {5, "sampleUnit", ONE(STRING)},
    {6, "periodType", ONE(STRING)},
    {7, "periodUnit", ONE(STRING)},
    {0},
};
const FieldSchema profile_types_reply[] = {{1, "profileTypes", MANY_OF(profile_type)}, {0}};
const FieldSchema names_reply[] = {{1, "names", MANY(STRING)}, {0}};

static const FieldSchema label[] = {{1, "name", ONE(STRING)}, {2, "value", ONE(STRING)}, {0}};
static const FieldSchema point[] = {{1, "value", ONE(DOUBLE)}, {2, "timestamp", ONE(INT64)}, {0}};
static const FieldSchema series[] = {
    {1, "labels", MANY_OF(label)},
    {2, "points", MANY_OF(point)},
    {0},
};
const FieldSchema series_reply[] = {{2, "labelsSet", MANY_OF(series)}, {0}};
const FieldSchema select_series_reply[] = {{1, "series", MANY_OF(series)}, {0}};

static const FieldSchema level[] = {{1, "values", MANY(INT64)}, {0}};
static const FieldSchema flame_graph[] = {
    {1, "names", MANY(STRING)},
    {2, "levels", MANY_OF(level)},
    {3, "total", ONE(INT64)},
    {4, "maxSelf", ONE(INT64)},
    {0},
};
const FieldSchema flame_graph_reply[] = {{1, "flamegraph", ONE_OF(flame_graph)}, {0}};

static const FieldSchema value_type[] = {{1, "type", ONE(INT64)}, {2, "unit", ONE(INT64)}, {0}};
static const FieldSchema sample_label[] = {{1, "key", ONE(INT64)}, {2, "str", ONE(INT64)}, {0}};
static const FieldSchema sample[] = {
    {1, "locationId", MANY(INT64)},
    {2, "value", MANY(INT64)},
    {3, "label", MANY_OF(sample_label)},
    {0},
};
static const FieldSchema mapping[] = {
    {1, "id", ONE(INT64)},
    {5, "filename", ONE(INT64)},
    {7, "hasFunctions", ONE(BOOL)},
    {8, "hasFilenames", ONE(BOOL)},
    {9, "hasLineNumbers", ONE(BOOL)},
    {10, "hasInlineFrames", ONE(BOOL)},
    {0},
};
static const FieldSchema line[] = {{1, "functionId", ONE(INT64)}, {2, "line", ONE(INT64)}, {0}};
static const FieldSchema location[] = {
    {1, "id", ONE(INT64)},
    {2, "mappingId", ONE(INT64)},
    {4, "line", MANY_OF(line)},
    {0},
};
static const FieldSchema function[] = {
    {1, "id", ONE(INT64)},
    {2, "name", ONE(INT64)},
    {4, "filename", ONE(INT64)},
    {0},
};
const FieldSchema pprof_reply[] = {
    {1, "sampleType", MANY_OF(value_type)}, {2, "sample", MANY_OF(sample)},
    {3, "mapping", MANY_OF(mapping)},       {4, "location", MANY_OF(location)},
    {5, "function", MANY_OF(function)},     {6, "stringTable", MANY(STRING)},
    {9, "timeNanos", ONE(INT64)},           {10, "durationNanos", ONE(INT64)},
    {11, "periodType", ONE_OF(value_type)}, {12, "period", ONE(INT64)},
    {13, "comment", MANY(INT64)},           {0},
};
