/* The samples of `perf record --off-cpu`, whose BPF program measures the waits itself. */
#pragma once

#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/replay/tasks.h"

/* Sets the sample's real thread, weight and call chain, which newer perf puts in the raw data.
 * False if that is truncated. */
bool measured_wait_unpack(const Tasks *tasks, PerfSample *sample);

/* Whether its stack has as many frames as the BPF program can store. */
bool measured_wait_is_cut(const PerfSample *sample);

void measured_waits_warn(Profile *profile, uint64_t cut_time, uint32_t event);
