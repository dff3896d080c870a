/* Compresses originals, one at a time, in slots that uploads leave free. */
#pragma once

#include "server/jobs/job_thread.h"
#include "server/worker/supervisor.h"

typedef struct {
    JobThread chore;
    DecodeContext *workshop;
    int64_t paused_until; /* after a failure, such as a full disk */
} Compressor;

/* Stopping its chore abandons the original in progress, which stays plain until the next start. */
void compressor_start(Compressor *compressor, DecodeContext *workshop);
