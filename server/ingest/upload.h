/* The way of an upload:
 *
 *     receiving thread ──► spool file ──► worker process ──► one transaction
 *
 * The body is decoded while it arrives, and nothing holds it in memory. */
#pragma once

#include "server/ingest/supervisor.h"

typedef struct {
    uint64_t max_upload;
    unsigned workers;
    WorkerLimits worker;
    SymbolFinder *finder;
} IngestSettings;

/* All the uploads in flight. */
typedef struct Ingest Ingest;

Ingest *ingest_new(Store *store, IngestSettings settings);

/* No upload may be left. */
void ingest_free(Ingest *ingest);

/* An array of {"name", "bytes", "samples"}. */
json_t *ingest_list(Ingest *ingest);

/* Refuses new uploads from now on, and waits up to `seconds` for the others to end. */
void ingest_drain(Ingest *ingest, unsigned seconds);

/* Fails every upload that is still in flight. */
void ingest_cancel_all(Ingest *ingest);

#define UNKNOWN_SIZE UINT64_MAX
#define UNKNOWN_TIME INT64_MIN

typedef struct {
    const char *name;
    GHashTable *labels;
    int64_t time;       /* Unix seconds, or UNKNOWN_TIME */
    const char *format; /* NULL to recognise it */
    bool drop_original;
    uint64_t size; /* as announced, or UNKNOWN_SIZE */
} UploadOptions;

/* One upload belongs to the thread that began it. */
typedef struct Upload Upload;

Upload *upload_begin(Ingest *ingest, const UploadOptions *options, GError **error);

/* Fails as soon as the upload is known to be of no use. */
bool upload_append(Upload *upload, const void *data, size_t size, GError **error);

/* The body is complete. Returns once the profile is durable. */
bool upload_finish(Upload *upload, ProfileId *id, GError **error);

/* The connection broke. The sender of a sized body still has it, so a part is dropped; a pipe's
 * sender has no copy, so what came is kept. Says whether a profile was stored. */
bool upload_salvage(Upload *upload, ProfileId *id);

void upload_free(Upload *upload);
