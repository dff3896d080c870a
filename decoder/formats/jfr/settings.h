/* What jdk.ActiveSetting events say about how samples were taken. */
#pragma once

#include "decoder/formats/jfr/chunk.h"

/* A zeroed one knows nothing. Times are nanoseconds, and a number that is not given is 0. */
typedef struct {
    uint64_t period; /* the JDK's, of jdk.ExecutionSample */

    /* The rest are async-profiler's. */
    char event[128]; /* what jdk.ExecutionSample counts, such as "cpu" or "cache-misses" */
    bool has_wall;   /* it samples wall time besides `event` */
    uint64_t interval, wall, lock, native_lock;
    uint64_t alloc, native_memory; /* bytes between samples */
    uint64_t stack_depth;
} JfrSettings;

void jfr_settings_apply(JfrSettings *settings, JfrChunk *chunk, const JfrRecord *setting);
