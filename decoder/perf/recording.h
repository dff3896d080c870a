/* The state of one perf.data while it is read: shared by the reader and its diagnosis. */
#pragma once

#include "decoder/perf/header.h"
#include "decoder/perf/replay.h"

typedef struct {
    Window *input;
    const DecodeOptions *options;
    Profile *profile;

    Header header;
    Attrs attrs;
    Features features;
    bool features_applied;
    Images images;
    RecordStream stream;
    Order order;
    Replay replay;
    uint64_t expansion_left;
} Recording;
