/* Plays a recording's kernel records, in time order, into a profile. */
#pragma once

#include "decoder/decode.h"
#include "decoder/perf/order.h"
#include "decoder/perf/stacks.h"
#include "decoder/perf/tasks.h"

typedef struct {
    uint64_t unreadable; /* records that are too short, or samples of no known event */
} Losses;

typedef struct {
    Profile *profile;
    Attrs *attrs;
    Images *images;
    Tasks tasks;
    Stacks *stacks;
    SampleWriter *writer;
    Losses losses;
} Replay;

/* Borrows its arguments. */
void replay_init(Replay *replay, Attrs *attrs, Images *images, const Features *features,
                 FeatureDemand demand, ChunkSink chunks);
void replay_clear(Replay *replay);

/* Whether records of this type matter, and so are worth putting in order. */
bool replay_wants(uint32_t type);

RecordHandler replay_record;

/* Call after the last record. */
void replay_finish(Replay *replay);

/* The attribute's event in the profile, which this adds if need be. */
uint32_t replay_event(Replay *replay, Attr *attr);
