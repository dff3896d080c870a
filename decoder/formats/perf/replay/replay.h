/* Replays a recording's kernel records, in time order, into a profile. */
#pragma once

#include "decoder/formats/common/reader.h"
#include "decoder/formats/perf/file/order.h"
#include "decoder/formats/perf/replay/counters.h"
#include "decoder/formats/perf/replay/deferred.h"
#include "decoder/formats/perf/replay/losses.h"
#include "decoder/formats/perf/replay/off_cpu.h"
#include "decoder/formats/perf/stacks/stacks.h"

/* The task, thread and input block of a sample in the batch. */
typedef struct {
    Task *task;
    uint32_t thread;
    Block *block;
} BatchInfo;

typedef struct {
    Profile *profile;
    Attrs *attrs;
    Images *images;
    const Features *features;
    FeatureLoader loader;
    bool big_endian;

    Tasks tasks;
    Stacks *stacks;
    SampleWriter *writer;
    Counters counters;
    Deferred deferred;
    Scope scope;
    OffCpu off_cpu;
    Losses losses;
    /* Parsed samples, in order, batched while the data for their stacks is prefetched. Any other
     * kind of record flushes the batch. */
    StackSample batch[STACK_BATCH_SIZE];
    BatchInfo batch_info[STACK_BATCH_SIZE];
    uint32_t batch_size;
    uint64_t samples;       /* records, however many events each one counts for */
    uint64_t full_chains;   /* samples whose call chain reached the kernel's limit */
    uint64_t cut_wait_time; /* the total of measured waits whose stack reached the limit */
    uint64_t last_record;   /* the time of the latest one other than a sample */
} Replay;

/* Borrows its arguments. `replay` must not move afterwards. */
void replay_init(Replay *replay, Attrs *attrs, Images *images, const Features *features,
                 FeatureLoader loader, ChunkSink chunks);
void replay_clear(Replay *replay);

/* Whether records of this type are used, and so need to be sorted. */
bool replay_wants(uint32_t type);

void replay_record(Replay *replay, const QueuedRecord *queued);

/* Moves on to a record's time. */
static inline void replay_advance(Replay *replay, uint64_t time) {
    if (G_UNLIKELY(!replay->images->start_time))
        replay->images->start_time = time;
    replay->images->now = time;
}

/* Writes the batched samples. Call it before adding attributes, which reallocates them. */
void replay_flush_batch(Replay *replay);

/* Call after the last record, and after scope_finish. */
void replay_finish(Replay *replay);

/* The attribute's event in the profile, which this adds if need be. */
uint32_t replay_event(Replay *replay, Attr *attr);
