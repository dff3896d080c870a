#include "decoder/formats/perf/replay/plain_samples.h"

#include "decoder/formats/perf/file/plain_sample.h"

/* Whether a record may start such a run. An event's first sample never does. */
static inline bool may_be_plain_sample(const Replay *replay, const QueuedRecord *record) {
    const Attr *attr = &replay->attrs->list.at[record->attr];
    return record->type == RECORD_SAMPLE && attr->plain.size && attr->wait_role == ROLE_NONE &&
           attr->event != NO_INDEX && !replay->images->may_be_ppc64;
}

/* Replays some of the first records, and returns how many. That may be none. */
static uint32_t replay_plain_samples(Replay *replay, const QueuedRecord *records, uint32_t count) {
    PlainChain chains[MAX_CALLERS_IN_BATCH];
    BasicSample samples[MAX_CALLERS_IN_BATCH];
    uint32_t taken = 0;
    for (uint32_t most = MIN(count, MAX_CALLERS_IN_BATCH); taken < most;) {
        const QueuedRecord *record = &records[taken];
        Attr *attr = &replay->attrs->list.at[record->attr];
        queued_records_prefetch(records, taken, count);
        PlainSample sample;
        uint64_t cookie = 0;
        if (!may_be_plain_sample(replay, record) ||
            !plain_sample_parse(attr, queued_record_body(record), record->size, &sample) ||
            cursor_left(&sample.chain) / 8 > MAX_CALLERS ||
            chain_is_deferred(&sample.chain, &cookie))
            break;
        replay_advance(replay, record->time);
        replay->full_chains += chain_has_frames(&sample.chain, attr->chain_limit);
        Task *task = tasks_get(&replay->tasks, sample.pid, sample.tid);
        task->sampled_at[(record->misc & MISC_MODE_MASK) == MODE_USER] = record->time;
        chains[taken] = (PlainChain){attr,      task->space, sample.chain.at, sample.chain.end,
                                     sample.ip, record->misc};
        samples[taken++] = (BasicSample){attr->event, tasks_thread(&replay->tasks, task),
                                         .time = record->time, sample.period, sample.cpu_plus_one};
        if (task->process->jit) /* its addresses depend on the time */
            break;
    }
    replay->samples += taken;
    stacks_find_plain(replay->stacks, chains, taken, samples);
    sample_writer_add_basic(replay->writer, samples, taken);
    return taken;
}

uint32_t replay_records(void *context, const QueuedRecord *records, uint32_t count) {
    Replay *replay = context;
    if (may_be_plain_sample(replay, records)) {
        replay_flush_batch(replay);
        uint32_t taken = replay_plain_samples(replay, records, count);
        if (taken)
            return taken;
    }
    queued_records_prefetch(records, 0, count);
    replay_record(replay, records);
    return 1;
}
