/* Compresses originals, one at a time, in slots that uploads leave free. */
#pragma once

#include "server/jobs/renewer.h"
#include "server/worker/context.h"

typedef struct {
    JobThread thread;
    DecodeContext *decoding;
    Renewer *renewer;
    int64_t paused_until; /* after a failure, such as a full disk */
} Compressor;

/* Stopping its thread abandons the original in progress, which stays plain until the next start. */
void compressor_init(Compressor *compressor, DecodeContext *decoding, Renewer *renewer);
