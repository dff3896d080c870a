/* The samples of `perf record --off-cpu`, whose BPF program measures the waits itself. */
#pragma once

#include "decoder/formats/perf/file/sample.h"
#include "decoder/formats/perf/replay/tasks.h"

/* Gives the sample its true thread, weight and call chain, which newer perf puts in the raw data.
 * False if that is cut short. */
bool measured_wait_unpack(const Tasks *tasks, PerfSample *sample);

/* Whether its stack fills all the room that the BPF program has for one. */
bool measured_wait_is_cut(const PerfSample *sample);

void measured_waits_warn(Profile *profile, uint64_t cut_time, uint32_t event);
