/* Replays runs of plain samples, which most recordings consist of, with less work for each than
 * replay.c's general path needs. The result is the same. */
#pragma once

#include "decoder/formats/perf/replay/replay.h"

/* Its context is a Replay. Other records go to replay_record. */
RecordHandler replay_records;
