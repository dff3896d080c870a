/* Plays a recording's kernel records, in time order, into a profile. */
#pragma once

#include "decoder/formats/common/reader.h"
#include "decoder/formats/perf/file/order.h"
#include "decoder/formats/perf/replay/counters.h"
#include "decoder/formats/perf/replay/deferred.h"
#include "decoder/formats/perf/replay/losses.h"
#include "decoder/formats/perf/replay/off_cpu.h"
#include "decoder/formats/perf/stacks/stacks.h"

/* What else belongs to a sample that waits in the batch. */
typedef struct {
    Task *task;
    uint32_t thread;
    Block *block;
} Prepared;

typedef struct {
    Profile *profile;
    Attrs *attrs;
    Images *images;
    const Features *features;
    FeatureDemand demand;

    Tasks tasks;
    Stacks *stacks;
    SampleWriter *writer;
    Counters counters;
    Deferred deferred;
    Scope scope;
    OffCpu off_cpu;
    Losses losses;
    /* Parsed samples, in order, that wait while the cache fetches what their stacks need. Any other
     * kind of record ends their wait. */
    Sampled batch[STACKS_IN_BATCH];
    Prepared prepared[STACKS_IN_BATCH];
    uint32_t prepared_count;
    uint64_t samples;       /* records, however many events each one counts for */
    uint64_t full_chains;   /* samples whose call chain is as long as it may be */
    uint64_t cut_wait_time; /* of measured waits whose stack is as long as it may be */
    uint64_t last_record;   /* the time of the latest one other than a sample */
} Replay;

/* Borrows its arguments. `replay` must not move afterwards. */
void replay_init(Replay *replay, Attrs *attrs, Images *images, const Features *features,
                 FeatureDemand demand, ChunkSink chunks);
void replay_clear(Replay *replay);

/* Whether records of this type matter, and so are worth putting in order. */
bool replay_wants(uint32_t type);

RecordHandler replay_record;

/* Writes the samples that wait. Call it before adding attributes, which moves them. */
void replay_catch_up(Replay *replay);

/* Call after the last record, and after scope_finish. */
void replay_finish(Replay *replay);

/* The attribute's event in the profile, which this adds if need be. */
uint32_t replay_event(Replay *replay, Attr *attr);
