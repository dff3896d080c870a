#pragma once

#include "server/http/meter.h"

typedef struct {
    uint64_t idle_seconds;
    uint64_t idle_pipe_seconds; /* within a chunked body: perf writes only when its buffer fills */
} ClientLimits;

/* What is served, and to whom. */
typedef struct {
    const Route *routes;
    App *app;
    const Access *access;
    Meter *meter;
    ClientLimits limits;
} Site;
