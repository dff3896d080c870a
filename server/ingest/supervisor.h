/* The server's side of a decode: starts a worker, answers it, and trusts nothing that it says. */
#pragma once

#include "server/ingest/channel.h"
#include "server/ingest/feed.h"
#include "server/ingest/indexer.h"
#include "server/ingest/slots.h"
#include "storage/decoded.h"

/* What every decode shares. */
typedef struct {
    Store *store;
    Slots slots;
    WorkerLimits limits;
    SymbolFinder *local_files;
    Indexer *indexer; /* may be NULL */
} Workshop;

typedef struct {
    Workshop *workshop;
    JobKind kind;
    int input; /* borrowed */
    Feed *feed;
    const char *format; /* NULL to recognise it */
    int64_t profile;    /* for a refresh */
    bool keeps_files;   /* that it uses, for later refreshes */
} DecodeTask;

/* Blocks until the last worker has ended; if a symbol file kills one, another goes on without it.
 * `decoded` starts zeroed; clear it whatever the result. */
bool supervise_decode(const DecodeTask *task, Decoded *decoded, GError **error);
