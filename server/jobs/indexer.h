/* Keeps an index of the large debug files that decodes have read, so that later decodes need not
 * read their DWARF. Each is made in the background by a worker that sees no recording, so that no
 * upload can put names into another's profile. They last until they are displaced or the server
 * stops. */
#pragma once

#include "server/jobs/job_thread.h"
#include "server/worker/process.h"
#include "storage/store.h"

typedef struct Indexer Indexer;

Indexer *indexer_start(Store *store, WorkerLimits limits);
void indexer_free(Indexer *indexer);

/* A read-only descriptor of the index of a file and its dwz file, which may be -1. If there is none
 * the result is -1, and one may be made. Borrows both. */
int indexer_find(Indexer *indexer, int file, int supplement);
