/* The parameters of Pyroscope's POST /ingest. */
#pragma once

#include "decoder/formats/common/span.h"
#include "decoder/push/envelope.h"

/* Its texts are borrowed from the request. */
typedef struct {
    Text application;    /* the name without its labels */
    json_t *labels;      /* as sent_labels_add leaves them */
    int64_t from, until; /* Unix milliseconds, or 0 */
    uint64_t period;     /* from sampleRate, in nanoseconds; 0 if that is absent or 0 */
    const char *format;  /* NULL if it is absent */
    const char *units;
    bool is_average;
} IngestQuery;

/* Clear the query whatever the result. */
bool ingest_query_read(const Envelope *envelope, IngestQuery *query, GError **error);
void ingest_query_clear(IngestQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IngestQuery, ingest_query_clear)
