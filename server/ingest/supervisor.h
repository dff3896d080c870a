/* The server's side of a decode: starts a worker, answers it, and trusts nothing that it says. */
#pragma once

#include "decoder/symbols/finder.h"
#include "server/ingest/feed.h"
#include "server/ingest/slots.h"
#include "storage/profiles.h"

typedef struct {
    uint64_t max_expanded, max_memory;
    uint64_t max_seconds; /* of computing; waiting for input or for a slot is free */
} WorkerLimits;

typedef struct {
    Store *store;
    Slots *slots;
    WorkerLimits limits;
    SymbolFinder *finder;
    int input; /* borrowed */
    Feed *feed;
    const char *format; /* NULL to recognise it */
} DecodeTask;

/* Blocks until the worker has ended. `decoded` starts zeroed; clear it whatever the result. */
bool supervise_decode(const DecodeTask *task, Decoded *decoded, GError **error);

void decoded_clear(Decoded *decoded);
