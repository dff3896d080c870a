/* Why a recording yields no sample. */
#pragma once

#include "decoder/formats/perf/replay/recording.h"

#define TRACE_FIX                                                                                  \
    "turn the trace into samples with `perf inject --itrace=i100usg --strip -i perf.data -o "      \
    "samples.data`, and upload that"

/* Sets an error that says why the recording has no samples, and returns false. */
bool explain_no_samples(const Recording *recording, GError **error);
