/* A request to the querier. Its methods' messages overlap, so one struct holds any of them. */
#pragma once

#include "decoder/base/cursor.h"
#include "server/grafana/schema.h"
#include "server/query/match.h"

enum {
    MAX_QUERIER_REQUEST = 256 << 10, /* bytes, as sent and as expanded */
    MAX_GROUP_KEYS = 64,
};

typedef struct {
    char *profile_type; /* NULL for a method that takes none */
    Matches matches;    /* of every selector, and of the ids of spans and traces */
    int64_t from, to;   /* Unix milliseconds; `to` is excluded */
    char **keys;        /* name, labelNames or groupBy */
    char **call_site;   /* the names that a stack starts with; may be NULL */
    double step;        /* seconds */
    bool wants_average;
    int64_t limit, max_nodes;
    bool takes_any_key; /* the client quotes keys, so they need not be sent in their plain form */
} QuerierRequest;

typedef struct {
    Cursor bytes;
    bool is_json, is_gzipped;
} QuerierBody;

/* `self` starts zeroed, and must be cleared whatever the result. Unknown fields are ignored, but
 * a filter that this server knows of and lacks is ERROR_UNIMPLEMENTED. */
bool querier_request_parse(QuerierRequest *self, const FieldSchema *schema, QuerierBody body,
                           GError **error);
void querier_request_clear(QuerierRequest *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QuerierRequest, querier_request_clear)
