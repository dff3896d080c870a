/* Replays runs of plain samples, which most recordings consist of, with less work for each than
 * replay.c's general path needs. The result is the same. */
#pragma once

#include "decoder/formats/perf/replay/replay.h"

/* Whether a record may start such a run. An event's first sample never does. */
static inline bool may_be_plain_sample(const Replay *replay, const QueuedRecord *record) {
    const Attr *attr = &replay->attrs->list.at[record->attr];
    return record->type == RECORD_SAMPLE && attr->plain.size && attr->wait_role == ROLE_NONE &&
           attr->event != NO_INDEX && !replay->images->may_be_ppc64;
}

/* Replays some of the first records, and returns how many. That may be none. The general path's
 * batch must be empty. */
uint32_t replay_plain_samples(Replay *replay, const QueuedRecord *records, uint32_t count);
