/* The messages of querier.v1.QuerierService, as far as this server reads or writes them. */
#pragma once

#include <stdbool.h>

typedef enum {
    TYPE_STRING,
    TYPE_INT64,
    TYPE_ENUM,
    TYPE_BOOL,
    TYPE_DOUBLE,
    TYPE_MESSAGE,
} FieldType;

/* A message's schema is an array of these that ends with a zeroed one. */
typedef struct FieldSchema {
    unsigned number;
    const char *name; /* in JSON */
    FieldType type;
    bool is_repeated;
    const struct FieldSchema *message;
} FieldSchema;

extern const FieldSchema profile_types_request[], label_names_request[], label_values_request[],
    series_request[], select_series_request[], merge_stacktraces_request[],
    merge_span_profile_request[], merge_profile_request[];
extern const FieldSchema profile_types_reply[], names_reply[], series_reply[],
    select_series_reply[], flame_graph_reply[], pprof_reply[];
